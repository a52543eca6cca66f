// Neighbouring bit-fields of a local share one integer, as the head and the tail of a
// cuda::pipeline do. With a phi for each field, a loop can have a closed form for one and not for
// the other.
#include "device/Simplify.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace smem {
namespace {

// A word that is `Old`, with the bits in `Mask` replaced.
struct FieldStore {
  Value *Old = nullptr;
  uint64_t Mask = 0;
};

// Makes the phis of fields. Their incoming values are filled in later, since they form cycles.
class Fields {
public:
  explicit Fields(const DataLayout &Layout) : Layout(Layout) {}
  PHINode *of(PHINode &Whole, unsigned Start, unsigned End);
  void fill();

private:
  using Key = std::tuple<PHINode *, unsigned, unsigned>;
  Value *extract(Value *Word, unsigned Start, unsigned End, BasicBlock &From);

  const DataLayout &Layout;
  MapVector<Key, PHINode *> Made;
};

} // namespace

static FieldStore storeIn(Value *Word, const DataLayout &Layout) {
  Value *Old = nullptr, *New = nullptr;
  const APInt *Kept = nullptr;
  if (!match(Word, m_Or(m_And(m_Value(Old), m_APInt(Kept)), m_Value(New))) ||
      !(~*Kept).isShiftedMask() || !Kept->isSubsetOf(computeKnownBits(New, Layout).Zero))
    return {};
  return {Old, (~*Kept).getZExtValue()};
}

// Bit N is set if a field that is stored on the way to the phi begins or ends at bit N.
static uint64_t fieldEdges(PHINode &Phi, const DataLayout &Layout) {
  constexpr size_t MaxValues = 128;
  SmallSetVector<Value *, 16> Reached;
  Reached.insert(&Phi);
  uint64_t Edges = 0;
  for (size_t Next = 0; Next < Reached.size() && Next < MaxValues; ++Next) {
    if (auto *Merge = dyn_cast<PHINode>(Reached[Next]))
      Reached.insert(Merge->op_begin(), Merge->op_end());
    FieldStore Store = storeIn(Reached[Next], Layout);
    Edges |= Store.Mask ^ (Store.Mask << 1);
    if (Store.Old) Reached.insert(Store.Old);
  }
  return Edges & maskTrailingOnes<uint64_t>(Phi.getType()->getIntegerBitWidth()) & ~uint64_t(1);
}

PHINode *Fields::of(PHINode &Whole, unsigned Start, unsigned End) {
  PHINode *&Field = Made[{&Whole, Start, End}];
  IRBuilder<> Builder(&Whole);
  if (!Field)
    Field = Builder.CreatePHI(Builder.getIntNTy(End - Start), Whole.getNumIncomingValues());
  return Field;
}

Value *Fields::extract(Value *Word, unsigned Start, unsigned End, BasicBlock &From) {
  uint64_t Mask = maskTrailingOnes<uint64_t>(End - Start) << Start;
  for (FieldStore Store = storeIn(Word, Layout); Store.Old && !(Store.Mask & Mask);
       Store = storeIn(Word, Layout))
    Word = Store.Old;
  if (auto *Merge = dyn_cast<PHINode>(Word)) return of(*Merge, Start, End);
  IRBuilder<> Builder(From.getTerminator());
  if (storeIn(Word, Layout).Mask == Mask) Word = cast<Instruction>(Word)->getOperand(1);
  return Builder.CreateTrunc(Builder.CreateLShr(Word, Start), Builder.getIntNTy(End - Start));
}

void Fields::fill() {
  for (size_t Next = 0; Next < Made.size(); ++Next) {
    auto [Of, Field] = *(Made.begin() + static_cast<ptrdiff_t>(Next));
    auto [Whole, Start, End] = Of;
    for (auto [In, From] : zip(Whole->incoming_values(), Whole->blocks())) {
      int Known = Field->getBasicBlockIndex(From);
      Field->addIncoming(
          Known >= 0 ? Field->getIncomingValue(Known) : extract(In, Start, End, *From), From);
    }
  }
}

static Value *joinFields(PHINode &Phi, uint64_t Edges, Fields &Split) {
  unsigned Width = Phi.getType()->getIntegerBitWidth();
  IRBuilder<> Builder(Phi.getParent(), Phi.getParent()->getFirstInsertionPt());
  Value *Whole = ConstantInt::get(Phi.getType(), 0);
  for (unsigned Start = 0, End = 1; End <= Width; ++End) {
    if (End < Width && !(Edges >> End & 1)) continue;
    Value *Field = Builder.CreateZExt(Split.of(Phi, Start, End), Phi.getType());
    Whole = Builder.CreateOr(Builder.CreateShl(Field, Start), Whole);
    Start = End;
  }
  return Whole;
}

void splitBitFields(Function &Kernel) {
  const DataLayout &Layout = Kernel.getDataLayout();
  SmallVector<std::pair<PHINode *, uint64_t>> Words;
  for (BasicBlock &Block : Kernel)
    for (PHINode &Phi : Block.phis())
      if (Phi.getType()->isIntegerTy() && Phi.getType()->getIntegerBitWidth() <= 64)
        if (uint64_t Edges = fieldEdges(Phi, Layout)) Words.emplace_back(&Phi, Edges);
  Fields Split(Layout);
  SmallVector<Value *> Joined;
  for (auto [Phi, Edges] : Words) Joined.push_back(joinFields(*Phi, Edges, Split));
  Split.fill();
  for (auto [Word, Whole] : zip(Words, Joined)) {
    Word.first->replaceAllUsesWith(Whole);
    Word.first->eraseFromParent();
  }
}

} // namespace smem
