// The backward slice of a flat host function: the values at a launch, and the condition under which
// it is reached, as the core's expressions. Only what is asked for is read, and whatever has no
// rule here is an unknown.
//
// A value is that of an instruction in one turn of each loop around it. The turns of a loop that is
// seen to end soon are told apart. Any other has one turn that stands for all, and after the loop
// for its last: what is carried into that turn is unknown.
#ifndef SMEM_PLUGIN_HOST_SLICE_H
#define SMEM_PLUGIN_HOST_SLICE_H

#include "Compat.h"
#include "host/Simplifier.h"
#include "launch/record.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/BasicAliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"

#include <map>
#include <set>

namespace smem::host {

// What LLVM's analyses say of a flat function.
struct Flow {
  Flow(llvm::Function &Code, const Simplifier &Marks);

  // All that the code takes from the GPU's compute capability. Equal answers give equal launches.
  std::vector<const llvm::Constant *> answersOf(unsigned Gpu, HostModule &Host) const;

  llvm::Function &Code;
  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
  llvm::TargetLibraryInfoImpl Library;
  llvm::TargetLibraryInfo LibraryInfo;
  llvm::AssumptionCache Assumptions;
  llvm::BasicAAResult Basic;
  llvm::AAResults Aliases;
  compat::EarliestEscapes Escapes;
  std::optional<llvm::BatchAAResults> Batch;
  std::vector<llvm::BasicBlock *> Ranked; // in reverse postorder
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> Ranks;
  std::vector<llvm::CallBase *> Launches, OptIns, Questions; // the last about the GPU
  bool IsReducible;

  // By the start of an object, and a block.
  using Question = std::pair<const llvm::Value *, const llvm::BasicBlock *>;
  std::map<Question, llvm::SmallVector<llvm::Instruction *, 2>> Writers;
  llvm::DenseMap<Question, bool> IsWrittenOnTheWay;
  llvm::DenseMap<const llvm::BasicBlock *, bool> Follows;
};

struct Start {
  smem_entry Kind;
  const smem_launch *Caller; // a call in another file, or null
  unsigned Gpu;              // its compute capability, or 0 for any
};

class Slice {
public:
  using LaunchHandler = llvm::function_ref<void(Function &, llvm::CallBase &, const smem_launch &,
                                                const smem_host_path *)>;
  using OptInHandler = llvm::function_ref<void(Function &, uint64_t MostBytes)>;

  Slice(HostModule &Host, Simplifier &Marks, Flow &Facts, Start Entry, smem_arena *Scratch,
        uint64_t WorkLimit);

  // For the wanted functions. A launch lacks its place. False if some may be missing.
  bool run(LaunchHandler Launch, OptInHandler OptIn);

  std::set<std::string> Tables; // the names that were taken to describe the GPU
  bool AsksForGpu = false;
  smem_host_values Values{};
  uint64_t Work = 0;

private:
  using Path = const smem_host_path *;
  static constexpr unsigned AnyTurn = UINT32_MAX;

  // Null outside all loops.
  struct Turn {
    const Turn *Outer;
    const llvm::Loop *Loop;
    unsigned Number;
  };
  struct Point {
    llvm::BasicBlock *Block;
    const Turn *In;
  };
  struct Arrival {
    Point From;
    Path Taken;
    smem_id Earlier; // control came by one of the arrivals before this one
  };
  struct Junction {
    std::vector<Arrival> Arrivals; // that are possible
    Path Joined = nullptr;
  };
  struct Object {
    llvm::Value *Root; // a pointer to its start
    const Turn *In;
    Variable Source;
    smem_id ReadFrom = SMEM_NONE; // the address that held the pointer
  };
  struct Place {
    unsigned Object;
    smem_id Offset;
    unsigned Bytes;
  };
  struct Step; // counts work and nesting

  // SliceFlow.cpp
  const Turn *turn(const Turn *Outer, const llvm::Loop *Loop, unsigned Number);
  const Turn *around(const Turn *In, const llvm::BasicBlock *Block) const;
  unsigned countTurns(const llvm::Loop *Loop, const Turn *Outer);
  void forEachTurn(llvm::BasicBlock *Block, const Turn *Outer, unsigned Repeats,
                   llvm::function_ref<void(const Turn *)> Visit);
  const Turn *anyTurnOf(const llvm::Loop *Loop);
  llvm::BasicBlock *dominatorBeside(llvm::BasicBlock *Block) const;
  bool alwaysFollows(llvm::BasicBlock *Block, llvm::BasicBlock *Dominator);
  bool standsForAll(Point At) const;
  Path pathTo(Point At);
  Path withCounters(Path Entered, Point Header);
  Path take(Point From, llvm::BasicBlock *To);
  const Junction &junction(Point At);
  smem_id merge(Point At, unsigned Bits, llvm::function_ref<smem_id(Point)> From);

  // SliceValues.cpp
  smem_id constant(unsigned Bits, uint64_t Value) {
    return smem_host_constant(&Values, Bits, Value);
  }
  smem_host_value at(smem_id Id) const { return smem_host_at(&Values, Id); }
  smem_id binary(smem_op Op, smem_id A, smem_id B) {
    return smem_host_binary(&Values, Op, 0, A, B);
  }
  smem_id unknown(unsigned Bits, const llvm::Twine &Name = "a value that the host computes");
  unsigned bitsOf(llvm::Type *Type) const;
  smem_id integer(smem_id Id);
  smem_id extract(smem_id Whole, uint64_t Offset, unsigned Bits);
  smem_id value(llvm::Value *V, const Turn *In);
  smem_id part(llvm::Value *V, const Turn *In, uint64_t Offset, unsigned Bits);
  smem_id carried(llvm::PHINode &Phi, const Turn *In, unsigned Bits);
  smem_id findPart(llvm::Value *V, const Turn *In, uint64_t Offset, unsigned Bits);
  smem_id compute(llvm::Value *V, const Turn *In, unsigned Bits);
  smem_id compare(llvm::ICmpInst &Test, const Turn *In);
  smem_id evaluated(llvm::CallBase &Call, const Turn *In, uint64_t Offset, unsigned Bits);
  smem_id result(llvm::CallBase &Call, const Turn *In, unsigned Bits);
  smem_id logarithm(llvm::Value *Real, const Turn *In, unsigned Bits);
  smem_id fact(llvm::CallBase &Call);
  smem_id passed(const Variable &Scalar, unsigned Bits);
  smem_id ofType(smem_id Free, clang::QualType Type);
  smem_id given(const Variable &Scalar, unsigned Bits);

  // SliceMemory.cpp
  smem_id newObject(smem_op Kind, Object Made);
  smem_id pointer(smem_id Id, llvm::Value *Root, const Turn *In);
  std::optional<Place> placeAt(smem_id Address, unsigned Bytes);
  llvm::ArrayRef<llvm::Instruction *> writersIn(llvm::BasicBlock *Block, llvm::Value *Root);
  bool isWrittenBetween(llvm::BasicBlock *Dominator, llvm::BasicBlock *Block, llvm::Value *Root);
  smem_host_value asChoice(smem_id Address);
  smem_id load(smem_id Address, unsigned Bytes, llvm::Instruction &Before, const Turn *In);
  smem_id read(Place Where, Point At, const llvm::Instruction *Before);
  smem_id readAtStart(Place Where, Point At);
  smem_id readOnEntry(Place Where);
  smem_id written(Place Where, llvm::Instruction &Writer, const Turn *In, smem_id Address);
  smem_id inTwo(Place Where, unsigned First, llvm::function_ref<smem_id(Place)> Read);
  bool isSetting(const llvm::Value &Source) const;
  smem_id heldAt(Place Where, smem_id Value);
  smem_id forgotten(Place Where, bool ByLoop = false);
  bool loopMayWrite(const llvm::Loop &Loop, Place Where);
  bool mayShareBuffer(smem_id A, smem_id B, std::set<std::pair<smem_id, smem_id>> &Seen);

  // Slice.cpp
  void launch(llvm::CallBase &Mark, const Turn *In, llvm::Function &Callee, Path Reached,
              LaunchHandler Handle);
  smem_id holds(llvm::Value *Pointer, const Turn *In, llvm::Function &Kernel);
  smem_id optInFor(llvm::CallBase &Mark, const Turn *In, llvm::Function &Kernel);

  HostModule &Host;
  Simplifier &Marks;
  llvm::Function &Code;
  const llvm::DataLayout &Layout;
  const Start Entry;
  const uint64_t WorkLimit;
  unsigned Nesting = 0;
  bool Failed = false;

  Flow &Facts;
  const llvm::DominatorTree &Dominators;
  const llvm::LoopInfo &Loops;
  const smem_id *Given = nullptr; // for each instruction of the caller
  smem_id AnyGpu = SMEM_NONE;

  using Key = std::pair<const void *, const Turn *>;
  std::map<std::tuple<const Turn *, const llvm::Loop *, unsigned>, Turn> Turns;
  llvm::DenseMap<Key, unsigned> TurnCounts;
  llvm::DenseMap<Key, Path> Paths;
  std::map<Key, Junction> Junctions;
  llvm::DenseMap<std::tuple<Key, uint64_t, unsigned>, smem_id> Parts;
  llvm::DenseMap<std::tuple<Key, unsigned, smem_id, unsigned>, smem_id> Contents;
  llvm::DenseMap<smem_id, smem_id> Pointers, Integers, Parsed, Flags, Holders;
  llvm::DenseMap<std::pair<Key, const llvm::Value *>, smem_id> Held;
  std::map<smem_id, Variable> Pointees; // of the unknowns that are pointers from the caller
  std::deque<Object> Objects;
  llvm::DenseMap<std::pair<const clang::EnumDecl *, unsigned>, smem_expression *> Enumerators;
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, smem_id> Buffers; // that the caller passes twice
};

struct Slice::Step {
  explicit Step(Slice &Of) : Of(Of) {
    Of.Failed |= ++Of.Nesting > SMEM_HOST_MAX_NESTING || ++Of.Work > Of.WorkLimit;
  }
  ~Step() { --Of.Nesting; }
  Step(const Step &) = delete;
  Step &operator=(const Step &) = delete;
  Slice &Of;
};

} // namespace smem::host

#endif
