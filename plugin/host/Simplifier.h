// Turns a host function into one body without calls of followed functions, in which each launch is
// one call of a mark.
#ifndef SMEM_PLUGIN_HOST_SIMPLIFIER_H
#define SMEM_PLUGIN_HOST_SIMPLIFIER_H

#include "host/HostModule.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PassManager.h"

namespace smem::host {

// The operands of a launch's mark, whose arguments are scalars. An opt-in has its bytes after the
// kernel.
enum : unsigned {
  MarkSite,
  MarkKernel,
  MarkGrid,
  MarkBlock = 5,
  MarkBytes = 8,
  MarkCluster,
  MarkArguments
};

// The metadata of a load that only feeds a mark. Its pointer may be null.
constexpr unsigned AddedLoad = llvm::LLVMContext::MD_nosanitize;

struct ArgumentPlace {
  uint32_t Index, Offset; // as in smem_param
};

class Simplifier {
public:
  explicit Simplifier(HostModule &Host);

  void flatten(llvm::Function &Code, unsigned Depth = 0);
  bool isLaunch(const llvm::Value &Inst) const { return calls(Inst, Mark); }
  bool isOptIn(const llvm::Value &Inst) const { return calls(Inst, OptIn); }
  // Its operands are the three numbers of a smem_gpu_fact, and that of the table or -1.
  bool isFact(const llvm::Value &Inst) const { return calls(Inst, Fact); }
  llvm::ArrayRef<ArgumentPlace> argumentsOf(const llvm::CallBase &Launch) const;

private:
  struct Launch {
    llvm::SmallVector<llvm::Value *, 16> Operands{MarkGrid};
    std::vector<ArgumentPlace> Places;
  };

  static bool calls(const llvm::Value &Inst, const llvm::Function *Callee);
  llvm::Function *declare(llvm::Type *Result, llvm::StringRef Name);
  void prepare(llvm::Function &Code);
  void markChevrons(llvm::CallBase &Configure);
  void listRuntimeLaunch(llvm::CallBase &Call, smem_callee Kind);
  bool markListed(llvm::CallBase &Call);
  void markCall(llvm::CallBase &Call);
  void addArgument(Launch &Into, llvm::Value *Address, llvm::Type *Type, ArgumentPlace At);
  void emitMark(llvm::Value *Kernel, Launch &Found);
  void noteBox(llvm::CallBase &Call);
  void describeLibraryCall(llvm::CallBase &Call, smem_callee Kind);
  llvm::Value *emitFact(smem_gpu_fact Known, int Table, llvm::Type *Type);
  void replaceFacts(llvm::Function &Code);
  bool mayBecomeLaunch(const llvm::Instruction &Inst) const;
  bool resolve(llvm::CallBase &Call, size_t &Size, unsigned Depth);

  HostModule &Host;
  llvm::IRBuilder<> Builder;
  llvm::FunctionAnalysisManager Analyses;
  llvm::Function *Mark, *OptIn, *Fact;
  llvm::Function *Listed; // a launch whose arguments are still a list of addresses
  std::vector<std::vector<ArgumentPlace>> Sites;
  llvm::DenseMap<const llvm::Function *, size_t> Sizes; // 0 while it is being flattened
  size_t Inlined = 0;
};

// The functions that phis and selects choose among. False if it may be anything else but null.
bool findChoices(llvm::Value *Pointer, llvm::SmallVectorImpl<llvm::Function *> &Choices);

} // namespace smem::host

#endif
