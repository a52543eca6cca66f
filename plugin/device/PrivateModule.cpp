#include "device/PrivateModule.h"

#include "Compat.h"
#include "Marks.h"
#include "device/OtherFiles.h"
#include "device/VectorCasts.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/GlobalDecl.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Basic/TargetInfo.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/TimeProfiler.h"

using namespace clang;

namespace smem {

static std::unique_ptr<CodeGenOptions> fixedOptions(const CodeGenOptions &Users) {
  auto Options = std::make_unique<CodeGenOptions>();
  // No pass runs. Above level 0 Clang also emits the bodies of extern templates.
  Options->OptimizationLevel = 1;
  Options->DisableLifetimeMarkers = true;
  Options->RelaxedAliasing = true;
  Options->DiscardValueNames = true;
  Options->SanitizeTrap.set(SanitizerKind::Return, true);
  Options->setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
  Options->DebugColumnInfo = true;
  Options->DebugCompilationDir = "."; // which keeps file names as Clang's diagnostics spell them
  Options->UniqueInternalLinkageNames = Users.UniqueInternalLinkageNames;
  return Options;
}

// Unnamed types are numbered in the order in which they are first mangled.
static bool namesDependOnOrder(const llvm::Module &Module) {
  return llvm::any_of(Module.global_objects(), [](const llvm::GlobalObject &Global) {
    return (Global.getAddressSpace() == SharedSpace || !Global.hasLocalLinkage() ||
            Global.use_empty()) &&
           Global.getName().contains("$_");
  });
}

static bool isKernel(const Decl *D) { return D && D->hasAttr<CUDAGlobalAttr>(); }

// Clang takes more variables for fixed than nvcc and NVRTC do. There a kernel can write a `mutable`
// member, and the host a `static __constant__` variable, also where this compile does not see it.
static void allowWrites(llvm::GlobalVariable &Global, const Decl *D) {
  const auto *Variable = dyn_cast_or_null<VarDecl>(D);
  if (!Variable) return;
  const QualType Type = Variable->getType();
  const CXXRecordDecl *Record = Type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (Record && Record->hasDefinition() && Record->hasMutableFields()) Global.setConstant(false);
  if (Variable->hasAttr<CUDAConstantAttr>() && !Type.isConstant(Variable->getASTContext()))
    Global.setExternallyInitialized(true);
}

PrivateModule::PrivateModule(CompilerInstance &Compiler, ArrayRef<Decl *> Decls,
                             Descriptions &Store, const smem_links *Links)
    : Compiler(Compiler), AST(Compiler.getASTContext()), Store(Store),
      Options(fixedOptions(Compiler.getCodeGenOpts())) {
  generate(Decls, /*OnlyUsed=*/true);
  // The lowering pass finds kernels and objects by name, so the names must be the real module's.
  if (module() && (namesDependOnOrder(*module()) || mayLackBody()))
    generate(Decls, /*OnlyUsed=*/false);
  if (!module()) return;
  linkDeviceCode(*module(), Links);
  for (llvm::Function &Function : *module()) {
    if (Function.isDeclaration()) continue;
    Functions[Function.getSubprogram()] = &Function;
    const NamedDecl *D = declOf(Function);
    if (isKernel(D)) Kernels.push_back(&Function);
  }
  for (const llvm::Function *Kernel : Kernels) Store.Symbols.insert(Kernel->getName());
  for (llvm::GlobalVariable &Variable : module()->globals()) {
    if (Variable.getAddressSpace() != SharedSpace) {
      if (Variable.isConstant()) allowWrites(Variable, declOf(Variable));
      continue;
    }
    Store.Symbols.insert(Variable.getName());
    // Another extern array may write its bytes.
    if (Variable.isConstant()) ConstArrays.insert(&Variable);
    Variable.setConstant(false);
    if (Variable.isDeclaration()) alignAsAnnotated(Variable);
  }
}

// Clang aligns an extern array as the first declaration that is used. Like nvcc, honour the later
// ones too, if they are annotated.
void PrivateModule::alignAsAnnotated(llvm::GlobalVariable &Array) {
  const auto *Named = dyn_cast_or_null<VarDecl>(declOf(Array));
  if (!Named) return;
  uint64_t Bytes = 0;
  for (const VarDecl *Declaration : Named->redecls())
    if (!Declaration->getLexicalDeclContext()->isDependentContext() &&
        isAnnotatedShared(Declaration))
      Bytes = std::max<uint64_t>(Bytes, AST.getDeclAlign(Declaration).getQuantity());
  if (!Bytes) return;
  if (Bytes > Array.getAlign().valueOrOne().value()) Array.setAlignment(llvm::Align(Bytes));
  // The real module may have met another declaration first.
  if (Named->getFirstDecl() != Named->getMostRecentDecl())
    Store.RaisedAlignments[Array.getName()] = Array.getAlign().valueOrOne().value();
}

// A function that is only used under another name, through a label or an alias, looks unused.
bool PrivateModule::mayLackBody() const {
  return llvm::any_of(*module(), [&](const llvm::Function &Function) {
    if (!Function.isDeclaration() || Function.isIntrinsic() || isKnown(Function)) return false;
    const NamedDecl *D = declOf(Function);
    return !D || !isLibrary(D);
  });
}

PrivateModule::~PrivateModule() = default;

llvm::Module *PrivateModule::module() const { return Generator->GetModule(); }

void PrivateModule::generate(ArrayRef<Decl *> Decls, bool OnlyUsed) {
  llvm::TimeTraceScope Timer("smem code generation");
  DiagnosticsEngine &Diagnostics = Compiler.getDiagnostics();
  bool WasSuppressing = Diagnostics.getSuppressAllDiagnostics();
  Diagnostics.setSuppressAllDiagnostics(true);
  // This marks where a function ends without its value; see supplyMissingReturn.
  llvm::SaveAndRestore<SanitizerSet> Sanitizers(Compiler.getLangOpts().Sanitize);
  Compiler.getLangOpts().Sanitize.set(SanitizerKind::Return, true);
  const VectorCasts AsUnderNvcc(AST, Decls);
  Generator.reset();
  Context = std::make_unique<llvm::LLVMContext>();
  Generator = std::unique_ptr<CodeGenerator>(CreateLLVMCodeGen(
      Diagnostics, "smem", &Compiler.getVirtualFileSystem(), Compiler.getHeaderSearchOpts(),
      Compiler.getPreprocessorOpts(), *Options, *Context));
  Generator->Initialize(AST);
  for (Decl *D : Decls) feed(D, OnlyUsed);
  Generator->HandleTranslationUnit(AST);
  Diagnostics.setSuppressAllDiagnostics(WasSuppressing);
}

// The generator finds the functions that are defined inside a class by itself, where they are
// called.
void PrivateModule::feed(Decl *D, bool OnlyUsed) {
  if (isa<NamespaceDecl, LinkageSpecDecl, ExportDecl>(D)) {
    for (Decl *Inner : cast<DeclContext>(D)->decls()) feed(Inner, OnlyUsed);
  } else if (auto *Record = dyn_cast<CXXRecordDecl>(D)) {
    if (Record->isDependentContext()) return;
    for (Decl *Inner : Record->decls()) {
      if (auto *Friend = dyn_cast<FriendDecl>(Inner); Friend && isKernel(Friend->getFriendDecl()))
        Inner = Friend->getFriendDecl();
      if (isa<VarDecl, CXXRecordDecl>(Inner) || isKernel(Inner)) feed(Inner, OnlyUsed);
    }
  } else if (auto *Function = dyn_cast<FunctionDecl>(D)) {
    if (!Function->doesThisDeclarationHaveABody() && !Function->hasAttr<AliasAttr>()) return;
    // Clang keeps a visible function that nothing calls, and its extern arrays move the others.
    bool Exported = !Function->isInlined() &&
                    (AST.getLangOpts().GPURelocatableDeviceCode ||
                     (Function->isExternallyVisible() && !Function->isTemplateInstantiation()));
    if (!OnlyUsed || Function->isUsed() || Exported || isKernel(Function))
      Generator->HandleTopLevelDecl(DeclGroupRef(D));
  } else if (auto *Variable = dyn_cast<VarDecl>(D)) {
    if (!OnlyUsed || Variable->isReferenced() || Variable->hasAttr<CUDADeviceAttr>() ||
        (Variable->hasAttr<CUDAConstantAttr>() && !Variable->isConstexpr()))
      Generator->HandleTopLevelDecl(DeclGroupRef(D));
  }
}

const NamedDecl *PrivateModule::declOf(const llvm::GlobalValue &Global) const {
  return dyn_cast_or_null<NamedDecl>(Generator->GetDeclForMangledName(Global.getName()));
}

const char *PrivateModule::save(StringRef Text) { return Store.Strings.save(Text).data(); }

static std::string writtenName(const NamedDecl *D, bool WithArguments) {
  if (auto *Method = dyn_cast<CXXMethodDecl>(D); Method && Method->getParent()->isLambda())
    return "lambda";
  if (!WithArguments) return D->getNameAsString();
  std::string Name;
  llvm::raw_string_ostream Stream(Name);
  D->getNameForDiagnostic(Stream, D->getASTContext().getPrintingPolicy(), /*Qualified=*/false);
  return Name;
}

const char *PrivateModule::nameOf(const llvm::GlobalValue &Global) {
  const NamedDecl *D = declOf(Global);
  return D ? save(writtenName(D, false)) : save(Global.getName());
}

const smem_place *PrivateModule::placeOf(const NamedDecl *D) {
  const SourceManager &Sources = AST.getSourceManager();
  PresumedLoc Where = Sources.getPresumedLoc(Sources.getExpansionLoc(D->getLocation()));
  auto *Place = new (Store.Memory) smem_place{"", 0, 0, "", isLibrary(D), nullptr};
  if (Where.isValid()) {
    Place->file = save(Where.getFilename());
    Place->line = Where.getLine();
    Place->column = Where.getColumn();
  }
  const auto *Function = dyn_cast<FunctionDecl>(D);
  if (!Function) Function = dyn_cast<FunctionDecl>(D->getLexicalDeclContext());
  if (Function) Place->function = save(writtenName(Function, false));
  return Place;
}

const FunctionDecl *PrivateModule::select(const llvm::Function &Kernel, const Reach &Reached,
                                          smem_kernel &Into) {
  Selected = dyn_cast_or_null<FunctionDecl>(declOf(Kernel));
  if (!Selected) return nullptr;
  this->Reached = &Reached;
  Into.name = save(writtenName(Selected, true));
  Into.symbol = save(Kernel.getName());
  Into.place = placeOf(Selected);
  StringRef Architecture = Compiler.getTarget().getTargetOpts().CPU;
  if (Architecture.consume_front("sm_")) Architecture.consumeInteger(10, Into.architecture);
  Into.architecture_specific = Architecture == "a";
  const FunctionDecl *Pattern = Selected->getTemplateInstantiationPattern();
  Into.external = Selected->isExternallyVisible();
  const SourceManager &Sources = AST.getSourceManager();
  for (const FunctionDecl *Written : {Selected, Pattern ? Pattern : Selected})
    for (const FunctionDecl *Each : Written->redecls())
      Into.in_header |= !Sources.isInMainFile(Sources.getExpansionLoc(Each->getLocation()));
  llvm::copy(declaredBlock(Selected), Into.declared_block);
  for (const auto [Axis, Extent] : llvm::enumerate(compat::declaredCluster(*Selected)))
    if (const auto Known = Extent ? Extent->getIntegerConstantExpr(AST) : llvm::APSInt::get(1))
      Into.cluster[Axis] = Known->getLimitedValue(SMEM_MAX_CLUSTER + 1);
  if (const auto *Bounds = Selected->getAttr<CUDALaunchBoundsAttr>()) {
    auto Threads = Bounds->getMaxThreads()->getIntegerConstantExpr(AST);
    if (Threads && Threads->isStrictlyPositive())
      Into.max_threads = Threads->getLimitedValue(UINT32_MAX);
  }
  return Selected;
}

void PrivateModule::describe(const llvm::DISubprogram &Function, smem_place &Place) {
  auto [Frame, IsNew] = Frames.try_emplace(&Function);
  if (IsNew) {
    const llvm::Function *Code = Functions.lookup(&Function);
    if (!Code || !describeLinked(*Code, Store, Frame->second)) {
      const NamedDecl *D = Code ? declOf(*Code) : nullptr;
      Frame->second.function = D ? save(writtenName(D, false)) : "";
      Frame->second.in_library = D && isBelowUserCode(D);
    }
  }
  Place.function = Frame->second.function;
  Place.in_library = Frame->second.in_library;
}

void PrivateModule::listLibraryFunctions() {
  for (auto [Description, Code] : Functions)
    if (const NamedDecl *D = declOf(*Code); Description && D && isBelowUserCode(D))
      Store.LibraryFunctions.insert(keyOf(*Description));
}

static void forEachSharedUse(const Decl *Function,
                             llvm::function_ref<void(const VarDecl *)> Visit) {
  llvm::SmallVector<const Stmt *> Pending = {Function->getBody()};
  if (const auto *Constructor = dyn_cast_or_null<CXXConstructorDecl>(
          Function->getAsFunction() ? Function->getAsFunction()->getDefinition() : nullptr))
    for (const CXXCtorInitializer *Initializer : Constructor->inits())
      Pending.push_back(Initializer->getInit());
  llvm::DenseSet<const Stmt *> Seen;
  while (!Pending.empty()) {
    const Stmt *Next = Pending.pop_back_val();
    if (!Next) continue;
    if (const auto *Use = dyn_cast<DeclRefExpr>(Next))
      if (isa<VarDecl>(Use->getDecl()) && Use->getDecl()->hasAttr<CUDASharedAttr>())
        Visit(cast<VarDecl>(Use->getDecl()));
    if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(Next))
      Pending.push_back(Default->getExpr());
    if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(Next))
      Pending.push_back(Default->getExpr());
    if (const auto *Opaque = dyn_cast<OpaqueValueExpr>(Next); Opaque && Seen.insert(Opaque).second)
      Pending.push_back(Opaque->getSourceExpr());
    llvm::append_range(Pending, Next->children());
  }
}

// Functions that each declare an `extern` array of one name share a symbol, but not an annotation
// or a place. So the declaration is the one that the kernel's own functions use.
const VarDecl *PrivateModule::variableOf(const llvm::GlobalVariable &Object) {
  const VarDecl *Best = nullptr;
  auto Consider = [&](const VarDecl *Variable) {
    if (!Best || (!isAnnotatedShared(Best) && isAnnotatedShared(Variable))) Best = Variable;
  };
  auto *Key = const_cast<llvm::GlobalVariable *>(&Object);
  if (Object.isDeclaration() && Reached)
    for (const Reach::Objects *Objects : {&Reached->Named, &Reached->Possible})
      for (const llvm::Function *User : Objects->lookup(Key))
        if (const NamedDecl *Function = declOf(*User))
          forEachSharedUse(Function, [&](const VarDecl *Variable) {
            if (Generator->GetMangledName(Variable) == Object.getName()) Consider(Variable);
          });
  const auto *Named = dyn_cast_or_null<VarDecl>(declOf(Object));
  if (!Best && Named)
    for (const VarDecl *Variable : Named->redecls()) Consider(Variable);
  return Best;
}

bool PrivateModule::isAnnotated(const llvm::GlobalVariable &Object) {
  const VarDecl *Variable = variableOf(Object);
  return Variable && isAnnotatedShared(Variable);
}

void PrivateModule::withdrawConst(const llvm::GlobalVariable *Object) {
  if (ConstArrays.contains(Object)) Store.WrittenArrays.insert(Object->getName());
}

bool PrivateModule::isInSystemHeader(const llvm::GlobalValue &Global) {
  const auto *Object = dyn_cast<llvm::GlobalVariable>(&Global);
  const NamedDecl *D = Object ? variableOf(*Object) : declOf(Global);
  return D && AST.getSourceManager().isInSystemHeader(D->getLocation());
}

void PrivateModule::describe(const llvm::GlobalVariable &Variable, smem_object &Object) {
  Object.is_const = ConstArrays.contains(&Variable);
  const VarDecl *D = variableOf(Variable);
  if (!D) return (void)describeLinked(Variable, Store, Object);
  if (D->getIdentifier()) Object.name = save(D->getName());
  Object.annotated = isAnnotatedShared(D);
  Object.shape = shapeOf(D->getType());
  Object.place = placeOf(D);
}

static uint64_t bytesOf(const ASTContext &AST, QualType Type) {
  return Type->isIncompleteType() ? 0 : AST.getTypeSizeInChars(Type).getQuantity();
}

// The fields of bases and of unnamed members count as the record's own.
static void forEachField(const ASTContext &AST, const RecordDecl *Record, uint64_t Start,
                         llvm::function_ref<void(const FieldDecl *, uint64_t)> Visit) {
  if (!(Record = Record->getDefinition())) return;
  const ASTRecordLayout &Layout = AST.getASTRecordLayout(Record);
  if (const auto *Class = dyn_cast<CXXRecordDecl>(Record))
    for (const CXXBaseSpecifier &Specifier : Class->bases())
      if (const CXXRecordDecl *Base = Specifier.getType()->getAsCXXRecordDecl();
          Base && !Specifier.isVirtual())
        forEachField(AST, Base, Start + Layout.getBaseClassOffset(Base).getQuantity(), Visit);
  for (const FieldDecl *Field : Record->fields()) {
    uint64_t Offset = Start + Layout.getFieldOffset(Field->getFieldIndex()) / 8;
    if (Field->isAnonymousStructOrUnion())
      forEachField(AST, Field->getType()->getAsRecordDecl(), Offset, Visit);
    else if (Field->getIdentifier())
      Visit(Field, Offset);
  }
}

const smem_shape *PrivateModule::shapeOf(QualType Type) {
  Type = Type.getCanonicalType();
  if (const smem_shape *Known = Shapes.lookup(Type.getAsOpaquePtr())) return Known;
  auto *Shape = new (Store.Memory) smem_shape{bytesOf(AST, Type), nullptr, 0, nullptr};
  if (const ArrayType *Array = AST.getAsArrayType(Type)) {
    Shape->element = shapeOf(Array->getElementType());
  } else if (const RecordDecl *Record = Type->getAsRecordDecl()) {
    llvm::SmallVector<smem_field> Fields;
    forEachField(AST, Record, 0, [&](const FieldDecl *Field, uint64_t Offset) {
      Fields.push_back({save(Field->getName()), Offset, shapeOf(Field->getType())});
    });
    Shape->field_count = Fields.size();
    Shape->fields = ArrayRef(Fields).copy(Store.Memory).data();
  }
  return Shapes[Type.getAsOpaquePtr()] = Shape;
}

void PrivateModule::describe(smem_param &Param) {
  if (Param.index >= Selected->getNumParams()) return;
  const ParmVarDecl *D = Selected->getParamDecl(Param.index);
  std::string Name = D->getNameAsString();
  if (Name.empty()) Name = "parameter " + std::to_string(Param.index + 1);
  QualType Type = D->getType();
  for (uint64_t Offset = Param.offset;;) {
    if (const ArrayType *Array = AST.getAsArrayType(Type)) {
      Type = Array->getElementType();
      uint64_t Bytes = std::max<uint64_t>(bytesOf(AST, Type), 1);
      Name += "[" + std::to_string(Offset / Bytes) + "]";
      Offset %= Bytes;
      continue;
    }
    const FieldDecl *Holder = nullptr;
    uint64_t Start = 0;
    if (const RecordDecl *Record = Type->getAsRecordDecl())
      forEachField(AST, Record, 0, [&](const FieldDecl *Field, uint64_t At) {
        if (Holder || Offset < At || Offset - At >= bytesOf(AST, Field->getType())) return;
        Holder = Field;
        Start = At;
      });
    if (!Holder) break;
    Name += "." + Holder->getNameAsString();
    Type = Holder->getType();
    Offset -= Start;
  }
  Param.name = save(Name);
  Param.is_signed = Type->isSignedIntegerOrEnumerationType();
}

} // namespace smem
