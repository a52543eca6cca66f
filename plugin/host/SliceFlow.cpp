// The paths to a block. They are exact, given the unknowns, so that those which meet exclude each
// other and a phi is a select.
#include "host/Slice.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace smem::host {

const Slice::Turn *Slice::turn(const Turn *Outer, const Loop *Loop, unsigned Number) {
  return &Turns.try_emplace({Outer, Loop, Number}, Turn{Outer, Loop, Number}).first->second;
}

const Slice::Turn *Slice::around(const Turn *In, const BasicBlock *Block) const {
  while (In && !In->Loop->contains(Block)) In = In->Outer;
  return In;
}

// 0 if the loop is not seen to end.
unsigned Slice::countTurns(const Loop *Loop, const Turn *Outer) {
  if (const auto Known = TurnCounts.find({Loop, Outer}); Known != TurnCounts.end())
    return Known->second;
  pathTo({Loop->getHeader(), turn(Outer, Loop, 0)});
  const uint64_t Limit = Work + SMEM_HOST_LOOP_WORK;
  for (unsigned Count = 1; Count <= SMEM_HOST_MAX_TURNS + 1 && Work < Limit; ++Count)
    if (!pathTo({Loop->getHeader(), turn(Outer, Loop, Count)}))
      return TurnCounts[{Loop, Outer}] = Count;
  return TurnCounts[{Loop, Outer}] = 0;
}

// Of the loops around the block that are inside `Outer`. With `Repeats`, for a launch, the turns
// may overlap: a first one, which is exact, comes before one that stands for all.
void Slice::forEachTurn(BasicBlock *Block, const Turn *Outer, unsigned Repeats,
                        function_ref<void(const Turn *)> Visit) {
  const Step Counted(*this);
  const Loop *Inner = Loops.getLoopFor(Block), *Known = Outer ? Outer->Loop : nullptr;
  if (Failed) return;
  if (Inner == Known) return Visit(Outer);
  while (Inner->getParentLoop() != Known) Inner = Inner->getParentLoop();
  unsigned Count = countTurns(Inner, Outer);
  const bool ToldApart = Count && (!Repeats || Count <= Repeats);
  if (!ToldApart) Count = Repeats > 1;
  if (Repeats) Repeats = std::max(1U, Repeats / (Count + !ToldApart));
  for (unsigned Number = 0; Number < Count; ++Number)
    forEachTurn(Block, turn(Outer, Inner, Number), Repeats, Visit);
  if (!ToldApart) forEachTurn(Block, turn(Outer, Inner, AnyTurn), Repeats, Visit);
}

// Of the loop and those around it, even past their ends.
const Slice::Turn *Slice::anyTurnOf(const Loop *Loop) {
  return Loop ? turn(anyTurnOf(Loop->getParentLoop()), Loop, AnyTurn) : nullptr;
}

// The nearest one in the same loop, or null for a header.
BasicBlock *Slice::dominatorBeside(BasicBlock *Block) const {
  if (Loops.isLoopHeader(Block)) return nullptr;
  const DomTreeNode *Above = Dominators.getNode(Block)->getIDom();
  while (Above && Loops.getLoopFor(Above->getBlock()) != Loops.getLoopFor(Block))
    Above = Above->getIDom();
  return Above ? Above->getBlock() : nullptr;
}

// In the same turn, if the loops on the way end.
bool Slice::alwaysFollows(BasicBlock *Block, BasicBlock *Dominator) {
  const auto [Known, IsNew] = Facts.Follows.try_emplace(Block, false);
  if (!IsNew) return Known->second;
  const Loop *Around = Loops.getLoopFor(Block);
  SmallPtrSet<BasicBlock *, 16> Seen{Block, Dominator};
  for (SmallVector<BasicBlock *> Pending{Dominator}; !Pending.empty();) {
    BasicBlock *Next = Pending.pop_back_val();
    if (succ_empty(Next) || (Loops.isLoopHeader(Next) && Loops.getLoopFor(Next)->hasNoExitBlocks()))
      return false;
    for (BasicBlock *After : successors(Next)) {
      if (Around && (After == Around->getHeader() || !Around->contains(After))) return false;
      if (Seen.insert(After).second) Pending.push_back(After);
    }
  }
  return Known->second = true;
}

bool Slice::standsForAll(Point At) const {
  return At.In && At.In->Number == AnyTurn && At.In->Loop->getHeader() == At.Block;
}

// A signed counter does not pass its start, because it may not overflow.
Slice::Path Slice::withCounters(Path Entered, Point Header) {
  using namespace PatternMatch;
  BasicBlock *Latch = Header.In->Loop->getLoopLatch();
  for (PHINode &Phi : Header.Block->phis()) {
    const APInt *By = nullptr;
    if (!Latch || !Entered || !bitsOf(Phi.getType())) break;
    Value *Next = Phi.getIncomingValueForBlock(Latch);
    const bool Adds = match(Next, m_NSWAdd(m_Specific(&Phi), m_APInt(By)));
    if (!Adds && !match(Next, m_NSWSub(m_Specific(&Phi), m_APInt(By)))) continue;
    smem_id Start = integer(value(&Phi, turn(Header.In->Outer, Header.In->Loop, 0)));
    smem_id Now = value(&Phi, Header.In);
    if (Adds == By->isNegative()) std::swap(Start, Now);
    Entered = smem_host_path_assume(&Values, Entered, binary(SMEM_OP_SLE, Start, Now));
  }
  return Entered;
}

Slice::Path Slice::pathTo(Point At) {
  if (const auto Known = Paths.find({At.Block, At.In}); Known != Paths.end()) return Known->second;
  const Step Counted(*this);
  if (Failed) return nullptr;
  // From the top down, so that a long function needs no deep recursion.
  SmallVector<BasicBlock *> Chain{At.Block};
  while (BasicBlock *Above = dominatorBeside(Chain.back())) {
    if (Paths.contains({Above, At.In})) break;
    Chain.push_back(Above);
  }
  Path Found = nullptr;
  for (BasicBlock *Block : reverse(Chain)) {
    BasicBlock *Above = dominatorBeside(Block);
    if (Block->isEntryBlock())
      Found = smem_host_path_assume(&Values, smem_host_path_start(&Values),
                                    Given ? Given[Entry.Caller->condition] : constant(1, 1));
    else if (Above && (!Paths.lookup({Above, At.In}) || alwaysFollows(Block, Above)))
      Found = Paths.lookup({Above, At.In});
    else
      Found = junction({Block, At.In}).Joined;
    if (standsForAll({Block, At.In})) Found = withCounters(Found, {Block, At.In});
    Paths[{Block, At.In}] = Found;
    ++Work;
  }
  return Found;
}

Slice::Path Slice::take(Point From, BasicBlock *To) {
  const Path Before = pathTo(From);
  Instruction *Exit = From.Block->getTerminator();
  if (!Before || From.Block->getUniqueSuccessor()) return Before;
  if (auto *Branch = dyn_cast<BranchInst>(Exit)) {
    const smem_id Test = value(Branch->getCondition(), From.In);
    return smem_host_path_assume(
        &Values, Before, Branch->getSuccessor(0) == To ? Test : smem_host_not(&Values, Test));
  }
  if (auto *Switch = dyn_cast<SwitchInst>(Exit);
      Switch && bitsOf(Switch->getCondition()->getType())) {
    const smem_id Tested = integer(value(Switch->getCondition(), From.In));
    const bool IsDefault = Switch->getDefaultDest() == To;
    smem_id Test = constant(1, IsDefault);
    for (const auto &Case : Switch->cases())
      if ((Case.getCaseSuccessor() == To) != IsDefault)
        Test = binary(IsDefault ? SMEM_OP_AND : SMEM_OP_OR, Test,
                      binary(IsDefault ? SMEM_OP_NE : SMEM_OP_EQ, Tested,
                             value(Case.getCaseValue(), nullptr)));
    return smem_host_path_assume(&Values, Before, Test);
  }
  Failed |= !isa<InvokeInst>(Exit);
  const auto [Throws, IsNew] = Parts.try_emplace({{From.Block, From.In}, 0, 1}, SMEM_NONE);
  if (IsNew) Throws->second = smem_host_incidental(&Values, 1, "whether a host call throws");
  return smem_host_path_assume(&Values, Before,
                               Exit->getSuccessor(0) == To ? smem_host_not(&Values, Throws->second)
                                                           : Throws->second);
}

const Slice::Junction &Slice::junction(Point At) {
  if (const auto Known = Junctions.find({At.Block, At.In}); Known != Junctions.end())
    return Known->second;
  Junction Found;
  const bool IsHeader = Loops.isLoopHeader(At.Block);
  const bool Repeats = IsHeader && At.In->Number != 0 && At.In->Number != AnyTurn;
  SmallPtrSet<BasicBlock *, 8> Seen;
  for (BasicBlock *From : predecessors(At.Block)) {
    if (!Seen.insert(From).second || (IsHeader && At.In->Loop->contains(From) != Repeats)) continue;
    const Turn *Common =
        Repeats ? turn(At.In->Outer, At.In->Loop, At.In->Number - 1) : around(At.In, From);
    forEachTurn(From, Common, 0, [&](const Turn *In) {
      if (const Path Taken = take({From, In}, At.Block))
        Found.Arrivals.push_back({{From, In}, Taken, static_cast<smem_id>(Found.Arrivals.size())});
    });
  }
  // Those that parted last are joined first, so that their tests cancel.
  sort(Found.Arrivals, [](const Arrival &A, const Arrival &B) {
    return std::pair(B.Taken->length, A.Earlier) < std::pair(A.Taken->length, B.Earlier);
  });
  for (Arrival &Next : Found.Arrivals) {
    Work += Found.Joined ? Found.Joined->length / 8 : 0;
    Found.Joined = Found.Joined
                       ? smem_host_path_join(&Values, Found.Joined, Next.Taken, &Next.Earlier)
                       : Next.Taken;
  }
  return Junctions[{At.Block, At.In}] = std::move(Found);
}

smem_id Slice::merge(Point At, unsigned Bits, function_ref<smem_id(Point)> From) {
  smem_id Merged = SMEM_NONE;
  for (const Arrival &Next : junction(At).Arrivals) {
    const smem_id Value = From(Next.From);
    Merged = Merged == SMEM_NONE ? Value : smem_host_select(&Values, Next.Earlier, Merged, Value);
  }
  return Merged == SMEM_NONE ? unknown(Bits) : Merged;
}

} // namespace smem::host
