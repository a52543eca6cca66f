// Runs one host function symbolically, with the functions that it calls, and notes the launches.
// The values, the memory and the path conditions are the core's; this only walks the AST.
#ifndef SMEM_PLUGIN_HOST_EVALUATOR_H
#define SMEM_PLUGIN_HOST_EVALUATOR_H

#include "host/Index.h"
#include "launch/memory.h"
#include "launch/record.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"

#include <map>
#include <vector>

namespace smem::host {

// An integer or pointer; for an lvalue or an aggregate, its address. Else SMEM_NONE.
using Value = smem_id;

struct Layout {
  std::vector<smem_host_slot> Slots;
  std::vector<bool> IsInteger;
  bool AllPublic = true;
};

// What the evaluations of one file share.
struct File {
  clang::ASTContext &Context;
  Index Functions;
  smem_arena *Keep;
  std::map<const clang::Type *, Layout> Layouts;
};

struct FoundLaunch {
  Function *Kernel;
  smem_host_launch Launch;
};

class Evaluator {
public:
  Evaluator(File &In, smem_arena *Scratch, uint64_t WorkLimit);

  // False if the code could not be followed.
  bool run(Function &Entry, smem_entry Kind);

  smem_host_values Values{};
  smem_host_memory Memory{};
  std::vector<FoundLaunch> Found;

private:
  struct Frame {
    llvm::DenseMap<const void *, Value> Bound; // variables' addresses, and opaque values
    Value This = SMEM_NONE, Result = SMEM_NONE, Initialising = SMEM_NONE;
    const void *Break = nullptr, *Continue = nullptr;
    bool HasCleanups = false;
  };
  // Control on its way to a statement further on.
  struct Jump {
    const void *Target;
    smem_host_state State;
  };
  struct Loop {
    const clang::Stmt *Whole, *BeforeTest;
    const clang::Expr *Test;
    const clang::Stmt *BeforeBody, *Body;
    const clang::Expr *Step;
    bool TestsLast;
  };
  struct Shape {
    Value Grid[3], Block[3], Bytes;
  };

  // Objects.cpp
  unsigned bitsOf(clang::QualType T) const;
  uint64_t bytesOf(clang::QualType T) const;
  const Layout &layoutOf(clang::QualType T);
  void addSlots(Layout &Into, clang::QualType T, uint64_t Offset, const std::string &Name);
  const char *nameOf(const clang::NamedDecl *D);
  Value allocate(clang::QualType T, const char *Name, smem_host_storage Storage = SMEM_HOST_OWN);
  Value load(Value Address, clang::QualType T);
  void store(Value Address, clang::QualType T, Value V);
  void copy(Value To, Value From, clang::QualType T);
  void zero(Value Address, clang::QualType T);
  Value addressOf(const clang::ValueDecl *D);
  Value addressOfStatic(const clang::VarDecl *Var);
  void define(Value Address, clang::QualType T, const clang::APValue &Constant);
  Value fieldOf(Value Record, const clang::FieldDecl *Field);
  Value baseOf(Value Record, const clang::CXXRecordDecl *Derived, clang::QualType Base);
  void initialise(Value Address, clang::QualType T, const clang::Expr *E);
  void initialiseField(Value Record, const clang::FieldDecl *Field, const clang::Expr *E);
  void initialiseFromList(Value Address, clang::QualType T, llvm::ArrayRef<clang::Expr *> Inits,
                          const clang::Expr *Filler);
  bool initialiseAggregate(Value Address, clang::QualType T, const clang::Expr *E);
  Value entryArgument(const clang::ParmVarDecl *Parameter, smem_entry Kind);

  // Expressions.cpp
  Value evaluate(const clang::Expr *E);
  Value evaluateKind(const clang::Expr *E);
  Value evaluateOther(const clang::Expr *E);
  Value evaluateConstant(const clang::Expr *E);
  Value evaluateCast(const clang::CastExpr *E);
  Value evaluateUnary(const clang::UnaryOperator *E);
  Value evaluateBinary(const clang::BinaryOperator *E);
  Value evaluateAssignment(const clang::BinaryOperator *E);
  Value evaluateMember(const clang::MemberExpr *E);
  Value evaluateChoice(Value Test, llvm::function_ref<Value()> Then,
                       llvm::function_ref<Value()> Else);
  Value arithmetic(clang::BinaryOperatorKind Kind, Value A, clang::QualType TypeA, Value B,
                   clang::QualType TypeB, clang::QualType Result);
  Value advance(Value Pointer, clang::QualType Element, Value Count, bool IsSigned, bool Back);
  Value convert(Value V, clang::QualType From, clang::QualType To);
  Value unknownResult(const clang::Expr *E, const char *Name, Value About = SMEM_NONE);
  Value test(const clang::Expr *E);

  // Statements.cpp
  void execute(const clang::Stmt *S);
  void executeKind(const clang::Stmt *S);
  void declare(const clang::VarDecl *Var);
  void executeSwitch(const clang::SwitchStmt *S);
  void executeTry(const clang::CXXTryStmt *S);
  void executeLoop(const Loop &L);
  bool countsFar(const Loop &L);
  bool unroll(const Loop &L, size_t &FoundInFirstTurn);
  void takeTurn(const Loop &L);
  void jumpTo(const void *Target);
  void jumpIf(Value Condition, const void *Target);
  void land(const void *Target);
  void runCleanups();

  // Calls.cpp
  Value evaluateCall(const clang::CallExpr *E);
  void construct(Value Address, const clang::CXXConstructExpr *E);
  Value call(const clang::Expr *E, const clang::FunctionDecl *Callee, Value This,
             llvm::ArrayRef<const clang::Expr *> Written, llvm::ArrayRef<Value> Arguments);
  Value callThrough(const clang::CallExpr *E, Value Pointer, llvm::ArrayRef<Value> Arguments);
  Value callUnseen(const clang::Expr *E, const clang::FunctionDecl *Callee, Value This,
                   llvm::ArrayRef<const clang::Expr *> Written, llvm::ArrayRef<Value> Arguments);
  bool shouldFollow(Function &Callee, Value This, llvm::ArrayRef<Value> Arguments);
  Value follow(Function &Callee, Value This, llvm::ArrayRef<Value> Arguments);
  void evaluateLaunch(const clang::CUDAKernelCallExpr *E);
  bool launchByRuntime(const clang::Expr *E, smem_callee Kind, llvm::ArrayRef<Value> Arguments);
  Shape shapeAt(Value Grid, Value Block, Value Bytes);
  void noteLaunch(const clang::Expr *E, Value Kernel, const smem_host_path *Path, const Shape &Size,
                  llvm::function_ref<Value(unsigned, clang::QualType)> Argument);

  Value constant(unsigned Bits, uint64_t V) { return smem_host_constant(&Values, Bits, V); }
  Value unknown(unsigned Bits, const char *Name) {
    return smem_host_unknown(&Values, Bits, Name, SMEM_NONE);
  }
  Value binary(smem_op Op, Value A, Value B) { return smem_host_binary(&Values, Op, 0, A, B); }
  Value offset(Value Address, uint64_t Bytes) {
    return smem_host_offset(&Values, Address, constant(64, Bytes));
  }
  smem_host_value at(Value V) const { return smem_host_at(&Values, V); }
  void escape(Value V) { smem_host_escape(&Memory, &State, V); }
  smem_host_state given(smem_host_state S, Value Condition) {
    return {smem_host_path_assume(&Values, S.path, Condition), S.cells};
  }
  static bool isAggregate(clang::QualType T) { return T->isRecordType() || T->isArrayType(); }
  // Counts a syntax node; false once the evaluation has failed.
  bool step() {
    Failed |= ++Memory.work > WorkLimit || Nesting > SMEM_HOST_MAX_NESTING;
    if (Failed) State.path = nullptr;
    return !Failed;
  }

  File &In;
  clang::ASTContext &Context;
  uint64_t WorkLimit;
  smem_host_state State{};
  Frame *Current = nullptr;
  llvm::SmallVector<const Function *, 8> Calls;
  llvm::SmallVector<clang::SourceLocation, 8> CallSites; // of all but the first
  std::vector<Jump> Jumps;
  size_t JumpsBeforeLoop = 0;
  llvm::DenseMap<const clang::Decl *, Value> Statics;
  llvm::DenseSet<const clang::Stmt *> NotUnrollable; // within the current outermost loop
  unsigned Nesting = 0, LoopDepth = 0, HelperDepth = 0;
  bool Failed = false;
};

} // namespace smem::host

#endif
