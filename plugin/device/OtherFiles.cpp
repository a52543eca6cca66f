#include "device/OtherFiles.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/Base64.h"

using namespace llvm;

namespace smem {

void exportDeviceCode(Module &Module, Source &Names, smem_links *Links) {
  bool HasShared = false;
  for (const Function &Code : Module)
    if (Code.isDeclaration() && !Code.isIntrinsic() && !isKnown(Code) && !Code.use_empty())
      smem_links_lack_code(Links, Names.save(Code.getName()), Names.nameOf(Code));
  for (const GlobalVariable &Variable : Module.globals())
    HasShared |= Variable.getAddressSpace() == SharedSpace;
  if (!smem_links_want_code(Links)) return smem_links_add_code(Links, HasShared, nullptr);
  for (Function &Code : Module) {
    smem_place Place{};
    if (!Code.getSubprogram()) continue;
    Names.describe(*Code.getSubprogram(), Place);
    Code.addFnAttr(Place.in_library ? "smem.library" : "smem.function", Place.function);
  }
  for (GlobalVariable &Variable : Module.globals()) {
    smem_object Object{};
    if (Variable.getAddressSpace() == SharedSpace) Names.describe(Variable, Object);
    if (!Object.name || !Object.place) continue;
    Variable.addAttribute("smem.name", Object.name);
    Variable.addAttribute("smem.file", Object.place->file);
    Variable.addAttribute("smem.line", std::to_string(Object.place->line));
  }
  std::string Bitcode;
  raw_string_ostream Out(Bitcode);
  WriteBitcodeToFile(Module, Out);
  smem_links_add_code(Links, HasShared, encodeBase64(Bitcode).c_str());
}

void linkDeviceCode(Module &Module, const smem_links *Links) {
  if (!smem_links_code(Links, 0)) return;
  // A function that is not linked stays unseen, and so unproven.
  Module.getContext().setDiagnosticHandlerCallBack([](const DiagnosticInfo *, void *) {});
  auto All = std::make_unique<llvm::Module>("", Module.getContext());
  for (size_t Number = 0; const char *Text = smem_links_code(Links, Number); ++Number) {
    std::vector<char> Bitcode;
    if (errorToBool(decodeBase64(Text, Bitcode))) return;
    auto Other = expectedToOptional(
        parseBitcodeFile({{Bitcode.data(), Bitcode.size()}, ""}, Module.getContext()));
    if (!Other || Linker::linkModules(*All, std::move(*Other))) return;
  }
  (void)Linker::linkModules(Module, std::move(All), Linker::LinkOnlyNeeded);
}

bool isLinked(const Function &Function) { return Function.hasFnAttribute("smem.function"); }

bool describeLinked(const Function &Function, Descriptions &Store, smem_place &Place) {
  Place.in_library = Function.hasFnAttribute("smem.library");
  const Attribute Name =
      Function.getFnAttribute(Place.in_library ? "smem.library" : "smem.function");
  Place.function = Store.Strings.save(Name.getValueAsString()).data();
  return Name.isValid();
}

static const smem_shape *linkedShape(Type *Type, const DataLayout &Layout, Descriptions &Store) {
  return new (Store.Memory) smem_shape{
      Type->isSized() ? Layout.getTypeAllocSize(Type).getFixedValue() : 0,
      Type->isArrayTy() ? linkedShape(Type->getArrayElementType(), Layout, Store) : nullptr, 0,
      nullptr};
}

bool describeLinked(const GlobalVariable &Variable, Descriptions &Store, smem_object &Object) {
  if (!Variable.hasAttribute("smem.name")) return false;
  auto Text = [&](StringRef Key) {
    return Store.Strings.save(Variable.getAttribute(Key).getValueAsString()).data();
  };
  auto *Place = new (Store.Memory) smem_place{Text("smem.file"), 0, 1, "", false, nullptr};
  StringRef(Text("smem.line")).getAsInteger(10, Place->line);
  Object.name = Text("smem.name");
  Object.shape = linkedShape(Variable.getValueType(), Variable.getParent()->getDataLayout(), Store);
  Object.place = Place;
  return true;
}

} // namespace smem
