// Control flow. Both sides of a branch run, and their states are joined. A jump parks its state
// until the walk gets to the target, so only forward jumps are followed. A loop is unrolled if it
// ends soon; otherwise one turn from a state that forgets what the loop changes stands for all.
#include "host/Evaluator.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace smem::host {

void Evaluator::runCleanups() {
  if (Current->HasCleanups && State.path) smem_host_run_unknown_code(&Memory, &State);
}

void Evaluator::jumpTo(const void *Target) {
  runCleanups();
  if (State.path) Jumps.push_back({Target, State});
  State.path = nullptr;
}

void Evaluator::jumpIf(Value Condition, const void *Target) {
  smem_host_state Before = State;
  State = given(Before, Condition);
  jumpTo(Target);
  State = given(Before, smem_host_not(&Values, Condition));
}

void Evaluator::land(const void *Target) {
  Memory.work += Jumps.size() / 16;
  for (size_t I = Jumps.size(); I-- > 0;) {
    if (Jumps[I].Target != Target) continue;
    if (I < JumpsBeforeLoop) { // into the middle of a loop
      Failed = true;
      return;
    }
    State = smem_host_join(&Memory, Jumps[I].State, State);
    Jumps.erase(Jumps.begin() + static_cast<ptrdiff_t>(I));
  }
}

void Evaluator::declare(const VarDecl *Var) {
  const Expr *Init = Var->getInit();
  QualType T = Var->getType();
  if (!Var->hasLocalStorage()) {
    if (!Init || (T->isArithmeticType() && !Init->HasSideEffects(Context))) return;
    auto Nothing = [] { return SMEM_NONE; };
    auto Initialise = [&] {
      escape(evaluate(Init));
      return SMEM_NONE;
    };
    evaluateChoice(unknown(1, "whether a static variable is new"), Initialise, Nothing);
    return;
  }
  bool Refers = T->isReferenceType() && Init;
  Value Address = Refers ? evaluate(Init) : allocate(T, nameOf(Var));
  Current->Bound[Var] = Address;
  if (Init && !Refers) {
    initialise(Address, T, Init);
    if (T.isConstQualified() && In.Functions.isNeverWritten(Var))
      smem_host_freeze(&Memory, Address);
  }
  if (Var->hasAttr<CleanupAttr>()) {
    Current->HasCleanups = true;
    escape(Address);
  }
  if (const auto *Parts = dyn_cast<DecompositionDecl>(Var))
    for (const BindingDecl *Part : Parts->bindings())
      if (const VarDecl *Holder = Part->getHoldingVar()) declare(Holder);
}

void Evaluator::executeSwitch(const SwitchStmt *S) {
  execute(S->getInit());
  execute(S->getConditionVariableDeclStmt());
  Value Chosen = evaluate(S->getCond());
  if (Chosen == SMEM_NONE) Failed = true;
  if (!step()) return;
  unsigned Bits = at(Chosen).bits;
  auto Label = [&](const Expr *E) {
    return constant(Bits, E->EvaluateKnownConstInt(Context).extOrTrunc(64).getZExtValue());
  };
  const void *Otherwise = S;
  SmallVector<const SwitchCase *, 16> Cases;
  for (const SwitchCase *Case = S->getSwitchCaseList(); Case; Case = Case->getNextSwitchCase())
    Cases.push_back(Case);
  for (const SwitchCase *Any : llvm::reverse(Cases)) {
    const auto *Case = dyn_cast<CaseStmt>(Any);
    if (!Case)
      Otherwise = Any;
    else if (!Case->caseStmtIsGNURange())
      jumpIf(binary(SMEM_OP_EQ, Chosen, Label(Case->getLHS())), Case);
    else {
      Value Low = Label(Case->getLHS());
      jumpIf(binary(SMEM_OP_ULE, binary(SMEM_OP_SUB, Chosen, Low),
                    binary(SMEM_OP_SUB, Label(Case->getRHS()), Low)),
             Case);
    }
  }
  jumpTo(Otherwise);
  const void *Outer = std::exchange(Current->Break, S);
  execute(S->getBody());
  Current->Break = Outer;
  land(S);
  Failed |= llvm::any_of(Jumps, [&](const Jump &J) { return llvm::is_contained(Cases, J.Target); });
}

// A handler may be entered from anywhere in the block, so it knows nothing that the block changes.
void Evaluator::executeTry(const CXXTryStmt *S) {
  smem_host_changes Changes{};
  Changes.since = smem_host_now(&Memory);
  Value Completes = unknown(1, "whether an exception is thrown");
  smem_host_state Thrown = given(State, smem_host_not(&Values, Completes));
  State = given(State, Completes);
  execute(S->getTryBlock());
  smem_host_state Done = State;
  smem_host_gather_changes(&Memory, &Changes);
  smem_host_generalise(&Memory, &Thrown, &Changes, false);
  smem_host_run_unknown_code(&Memory, &Thrown);
  for (unsigned I = 0; I < S->getNumHandlers(); ++I) {
    const CXXCatchStmt *Handler = S->getHandler(I);
    Value Catches =
        I + 1 == S->getNumHandlers() ? constant(1, 1) : unknown(1, "which exception is thrown");
    State = given(Thrown, Catches);
    Thrown = given(Thrown, smem_host_not(&Values, Catches));
    execute(Handler->getHandlerBlock());
    Done = smem_host_join(&Memory, Done, State);
  }
  State = Done;
}

void Evaluator::takeTurn(const Loop &L) {
  auto Test = [&] {
    execute(L.BeforeTest);
    if (L.Test) jumpIf(smem_host_not(&Values, test(L.Test)), L.Whole);
  };
  if (!L.TestsLast) Test();
  execute(L.BeforeBody);
  execute(L.Body);
  land(&L);
  execute(L.Step);
  if (L.TestsLast) Test();
}

// Whether it is a loop like `for (...; i < n; i++)` whose end is not known to be near.
bool Evaluator::countsFar(const Loop &L) {
  const auto *Test = dyn_cast_or_null<BinaryOperator>(L.Test);
  if (!isa_and_nonnull<UnaryOperator>(L.Step) || !Test || !Test->isComparisonOp() ||
      !Test->getLHS()->getType()->isIntegerType() ||
      !isa<DeclRefExpr>(Test->getLHS()->IgnoreParenImpCasts()) || Test->HasSideEffects(Context))
    return false;
  Value A = evaluate(Test->getLHS()), B = evaluate(Test->getRHS());
  if (A == SMEM_NONE || B == SMEM_NONE) return true;
  smem_host_value Distance = at(smem_host_resize(&Values, binary(SMEM_OP_SUB, A, B), 64, true));
  return Distance.op != SMEM_OP_CONST ||
         std::min(Distance.imm, 0 - Distance.imm) > SMEM_HOST_MAX_TURNS;
}

static bool isAlike(const FoundLaunch &A, const FoundLaunch &B) {
  const smem_host_launch &X = A.Launch, &Y = B.Launch;
  return A.Kernel == B.Kernel && llvm::equal(X.block, Y.block) &&
         X.dynamic_bytes == Y.dynamic_bytes &&
         std::equal(
             X.arguments, X.arguments + X.argument_count, Y.arguments,
             Y.arguments + Y.argument_count,
             [](const smem_argument &P, const smem_argument &Q) { return P.value == Q.value; });
}

// False if the loop may go on after the turns that were taken.
bool Evaluator::unroll(const Loop &L, size_t &FoundInFirstTurn) {
  uint64_t Start = Memory.work;
  size_t FoundBefore = Found.size();
  bool Varies = false;
  for (unsigned Turn = 0; Turn <= SMEM_HOST_MAX_TURNS; ++Turn) {
    smem_host_state Before = State;
    smem_host_moment Moment = smem_host_now(&Memory);
    size_t Exits = Jumps.size(), FoundEarlier = Found.size();
    takeTurn(L);
    if (Turn == 0) FoundInFirstTurn = Found.size();
    if (!State.path || smem_host_repeats(&Memory, Moment, &Before, &State)) return true;
    bool Launches = Found.size() > FoundBefore;
    bool EndIsUnknown = Jumps.size() > Exits && Jumps[Exits].State.path->before &&
                        at(Jumps[Exits].State.path->fact).has_unknown;
    // A loop that times a kernel has nothing new to show.
    ArrayRef<FoundLaunch> All(Found);
    ArrayRef<FoundLaunch> First = All.slice(FoundBefore, FoundInFirstTurn - FoundBefore);
    ArrayRef<FoundLaunch> Latest = All.drop_front(FoundEarlier);
    Varies |=
        Turn > 0 && !std::equal(First.begin(), First.end(), Latest.begin(), Latest.end(), isAlike);
    uint64_t Allowed = Launches && (Turn == 0 || Varies) ? SMEM_HOST_LAUNCHING_LOOP_WORK
                                                         : SMEM_HOST_PLAIN_LOOP_WORK;
    if (NotUnrollable.contains(L.Whole) || Memory.work - Start > Allowed ||
        (Turn == 0 && countsFar(L)) ||
        (Launches && EndIsUnknown && !isa_and_nonnull<UnaryOperator>(L.Step)))
      break;
  }
  NotUnrollable.insert(L.Whole);
  return false;
}

void Evaluator::executeLoop(const Loop &L) {
  if (!State.path) return;
  const void *OuterBreak = std::exchange(Current->Break, L.Whole);
  const void *OuterContinue = std::exchange(Current->Continue, &L);
  size_t OuterJumps = std::exchange(JumpsBeforeLoop, Jumps.size());
  ++LoopDepth;
  smem_host_state Entry = State;
  smem_host_changes Changes{};
  Changes.since = smem_host_now(&Memory);
  // The launches of the first turn stay, since their values are real.
  size_t Kept = 0;
  if (!unroll(L, Kept)) {
    auto AnyTurn = [&](bool Incidental) {
      Found.resize(Kept);
      State = Entry;
      smem_host_generalise(&Memory, &State, &Changes, Incidental);
      takeTurn(L);
    };
    smem_host_gather_changes(&Memory, &Changes);
    do {
      Jumps.resize(JumpsBeforeLoop);
      AnyTurn(true);
    } while (step() && smem_host_gather_changes(&Memory, &Changes));
    // That a loop ends says nothing about the inputs; that it runs does.
    if (Found.size() > Kept) {
      size_t Exits = Jumps.size();
      smem_host_note_trends(&Memory, &State, &Changes);
      AnyTurn(false);
      Jumps.resize(Exits);
    }
  }
  State.path = nullptr;
  land(L.Whole);
  if (--LoopDepth == 0) NotUnrollable.clear();
  JumpsBeforeLoop = OuterJumps;
  Current->Break = OuterBreak;
  Current->Continue = OuterContinue;
}

void Evaluator::execute(const Stmt *S) {
  if (!S || !step()) return;
  if (!State.path && !isa<CompoundStmt, SwitchCase, LabelStmt, AttributedStmt>(S)) return;
  ++Nesting;
  executeKind(S);
  --Nesting;
}

void Evaluator::executeKind(const Stmt *S) {
  if (const auto *E = dyn_cast<Expr>(S)) {
    evaluate(E);
  } else if (const auto *Block = dyn_cast<CompoundStmt>(S)) {
    for (const Stmt *Child : Block->body()) execute(Child);
    runCleanups();
  } else if (const auto *Declarations = dyn_cast<DeclStmt>(S)) {
    for (const Decl *D : Declarations->decls())
      if (const auto *Var = dyn_cast<VarDecl>(D)) declare(Var);
  } else if (const auto *If = dyn_cast<IfStmt>(S)) {
    execute(If->getInit());
    execute(If->getConditionVariableDeclStmt());
    Value Test = If->isConsteval() ? constant(1, If->isNegatedConsteval()) : test(If->getCond());
    evaluateChoice(
        Test, [&] { return execute(If->getThen()), SMEM_NONE; },
        [&] { return execute(If->getElse()), SMEM_NONE; });
    if (If->hasInitStorage() || If->hasVarStorage()) runCleanups();
  } else if (const auto *Return = dyn_cast<ReturnStmt>(S)) {
    if (Return->getRetValue() && Current->Result != SMEM_NONE)
      initialise(Current->Result, Calls.back()->Decl->getReturnType(), Return->getRetValue());
    else
      execute(Return->getRetValue());
    jumpTo(Current);
  } else if (const auto *For = dyn_cast<ForStmt>(S)) {
    execute(For->getInit());
    executeLoop({S, For->getConditionVariableDeclStmt(), For->getCond(), nullptr, For->getBody(),
                 For->getInc(), false});
  } else if (const auto *While = dyn_cast<WhileStmt>(S)) {
    executeLoop({S, While->getConditionVariableDeclStmt(), While->getCond(), nullptr,
                 While->getBody(), nullptr, false});
  } else if (const auto *Do = dyn_cast<DoStmt>(S)) {
    executeLoop({S, nullptr, Do->getCond(), nullptr, Do->getBody(), nullptr, true});
  } else if (const auto *Range = dyn_cast<CXXForRangeStmt>(S)) {
    execute(Range->getInit());
    execute(Range->getRangeStmt());
    execute(Range->getBeginStmt());
    execute(Range->getEndStmt());
    executeLoop({S, nullptr, Range->getCond(), Range->getLoopVarStmt(), Range->getBody(),
                 Range->getInc(), false});
  } else if (const auto *Switch = dyn_cast<SwitchStmt>(S)) {
    executeSwitch(Switch);
  } else if (const auto *Case = dyn_cast<SwitchCase>(S)) {
    land(Case);
    execute(Case->getSubStmt());
  } else if (const auto *Label = dyn_cast<LabelStmt>(S)) {
    land(Label);
    execute(Label->getSubStmt());
  } else if (const auto *Goto = dyn_cast<GotoStmt>(S)) {
    const LabelStmt *Target = Goto->getLabel()->getStmt();
    Failed |= !Context.getSourceManager().isBeforeInTranslationUnit(Goto->getGotoLoc(),
                                                                    Target->getIdentLoc());
    jumpTo(Target);
  } else if (isa<BreakStmt, ContinueStmt>(S)) {
    jumpTo(isa<BreakStmt>(S) ? Current->Break : Current->Continue);
  } else if (const auto *Attributed = dyn_cast<AttributedStmt>(S)) {
    execute(Attributed->getSubStmt());
  } else if (const auto *Try = dyn_cast<CXXTryStmt>(S)) {
    executeTry(Try);
  } else if (const auto *Asm = dyn_cast<GCCAsmStmt>(S); Asm && !Asm->isAsmGoto()) {
    for (const Stmt *Operand : S->children()) escape(evaluate(cast<Expr>(Operand)));
    smem_host_run_unknown_code(&Memory, &State);
  } else if (!isa<NullStmt>(S)) {
    Failed = true;
  }
}

} // namespace smem::host
