// Clang generates host code from the device pass's AST once it is told that this is the host pass.
// The target stays the GPU, whose layouts are the host's, and which passes each struct whole.
#include "host/HostModule.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/GlobalDecl.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/CompilerInstance.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/TimeProfiler.h"

using namespace clang;

namespace smem::host {

static SmallVector<GlobalDecl, 2> variantsOf(const FunctionDecl *Fn) {
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Fn))
    return {{Constructor, Ctor_Complete}, {Constructor, Ctor_Base}};
  if (const auto *Destructor = dyn_cast<CXXDestructorDecl>(Fn))
    return {{Destructor, Dtor_Complete}, {Destructor, Dtor_Base}};
  return {GlobalDecl(Fn)};
}

// Where nothing catches, and only the library cleans up, no launch follows an exception.
static bool exceptionsMatter(const Index &Functions) {
  return llvm::any_of(Functions.Functions, [&](const Function &F) {
    return F.IsFollowed && (F.Catches || (isa<CXXDestructorDecl>(F.Decl) &&
                                          (F.Launches || !Functions.inSystemHeader(F.Decl))));
  });
}

HostModule::HostModule(CompilerInstance &Compiler, Index &Functions)
    : Functions(Functions), AST(Compiler.getASTContext()) {
  llvm::TimeTraceScope Timer("smem host code generation");
  Options.DisableO0ImplyOptNone = true;
  Options.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
  Options.DebugColumnInfo = true;
  Options.DebugCompilationDir = "."; // which keeps file names as Clang's diagnostics spell them

  DiagnosticsEngine &Diagnostics = Compiler.getDiagnostics();
  const bool WasSuppressing = Diagnostics.getSuppressAllDiagnostics();
  Diagnostics.setSuppressAllDiagnostics(true);
  LangOptions &Language = Compiler.getLangOpts();
  const LangOptions Users = Language;
  Language.CUDAIsDevice = false;
  Language.Sanitize.clear();
  if (!exceptionsMatter(Functions)) Language.Exceptions = false;
  Generator = std::unique_ptr<CodeGenerator>(CreateLLVMCodeGen(
      Diagnostics, "smem-host", &Compiler.getVirtualFileSystem(), Compiler.getHeaderSearchOpts(),
      Compiler.getPreprocessorOpts(), Options, Context));
  SmallVector<Decl *> Noted;
  for (const auto [Number, Fact] : llvm::enumerate(Functions.Facts))
    if (isa<FieldDecl>(Fact.first))
      Noted.emplace_back(const_cast<ValueDecl *>(Fact.first))
          ->addAttr(
              AnnotateAttr::CreateImplicit(AST, (FactNote + Twine(Number)).str(), nullptr, 0));
  generate();
  for (Decl *Field : Noted)
    Field->getAttrs().size() > 1 ? Field->getAttrs().pop_back() : Field->dropAttrs();
  Language.CUDAIsDevice = Users.CUDAIsDevice;
  Language.Sanitize = Users.Sanitize;
  Language.Exceptions = Users.Exceptions;
  Diagnostics.setSuppressAllDiagnostics(WasSuppressing);
  if (!module()) return;
  // It only keeps the kernels of relocatable code alive.
  if (llvm::GlobalVariable *Kept = module()->getNamedGlobal("__clang_gpu_used_external"))
    Kept->setInitializer(nullptr);
  for (const llvm::Function &Code : *module()) Code.removeDeadConstantUsers();

  for (llvm::Function &Code : *module()) {
    const auto *Fn =
        dyn_cast_or_null<FunctionDecl>(Generator->GetDeclForMangledName(Code.getName()));
    Function *Source = Fn ? Sources[&Code] = &Functions.get(Fn) : nullptr;
    if (Source && !Source->IsKernel) passObjectsInPlace(Code);
    if (Code.isDeclaration()) continue;
    if (Source && Source->IsFollowed) {
      Definitions[Source].push_back(&Code);
      Frames[Code.getSubprogram()] = Source;
      continue;
    }
    // What Clang made up, such as a thunk or a static's destructor, is code that is not followed.
    for (llvm::BasicBlock &Block : Code)
      for (llvm::Instruction &Inst : Block)
        for (llvm::Value *Used : Inst.operands())
          if (isa<llvm::Function>(Used))
            if (const auto *Named = dyn_cast_or_null<FunctionDecl>(
                    Generator->GetDeclForMangledName(Used->getName())))
              Functions.get(Named).ImplicitlyCalled = true;
    Code.deleteBody();
  }
}

// The GPU's convention copies the bytes of any argument. C++ lets the callee and the destructor see
// the very object that was constructed.
void HostModule::passObjectsInPlace(llvm::Function &Code) const {
  for (llvm::Argument &Parameter : Code.args()) {
    bool IsAddress = false;
    const QualType Type =
        Parameter.hasByValAttr() ? describe(Parameter, IsAddress).Type : QualType();
    if (Type.isNull() || !Type->isRecordType() || Type->getAsRecordDecl()->canPassInRegisters())
      continue;
    Parameter.removeAttr(llvm::Attribute::ByVal);
    for (const llvm::Use &Named : Code.uses())
      if (auto *Call = dyn_cast<llvm::CallBase>(Named.getUser()); Call && Call->isCallee(&Named))
        Call->removeParamAttr(Parameter.getArgNo(), llvm::Attribute::ByVal);
  }
}

void HostModule::generate() {
  Generator->Initialize(AST);
  // Clang generates whatever is defined in a class once it is named, unless it has a body already.
  llvm::DenseSet<const Function *> Stopped;
  for (const Function &F : Functions.Functions) {
    if (!F.IsFollowed) continue;
    for (const Function *Named : F.Names) {
      const FunctionDecl *Fn = Named->Decl;
      if (Named->IsFollowed || !hasHostCode(*Fn) || Fn->isMultiVersion() ||
          !Fn->getLexicalDeclContext()->isRecord() || !Stopped.insert(Named).second)
        continue;
      for (const GlobalDecl Variant : variantsOf(Fn))
        if (auto *Code = dyn_cast<llvm::Function>(Generator->GetAddrOfGlobal(Variant, false));
            Code && Code->empty())
          new llvm::UnreachableInst(Context, llvm::BasicBlock::Create(Context, "", Code));
    }
  }
  for (const Function &F : Functions.Functions) {
    if (!F.IsFollowed) continue;
    if (!F.Decl->getLexicalDeclContext()->isRecord())
      Generator->HandleTopLevelDecl(DeclGroupRef(const_cast<FunctionDecl *>(F.Decl)));
    if (F.LeadsToKernel)
      for (const GlobalDecl Variant : variantsOf(F.Decl))
        Generator->GetAddrOfGlobal(Variant, false);
  }
  Generator->HandleTranslationUnit(AST);
}

ArrayRef<llvm::Function *> HostModule::codeOf(const Function &F) const {
  const auto Found = Definitions.find(&F);
  return Found == Definitions.end() ? ArrayRef<llvm::Function *>() : Found->second;
}

const VarDecl *HostModule::variableOf(const llvm::Value &Global) const {
  if (!isa<llvm::GlobalVariable>(Global)) return nullptr;
  return dyn_cast_or_null<VarDecl>(Generator->GetDeclForMangledName(Global.getName()));
}

smem_callee HostModule::kindOf(const llvm::Function &Callee) const {
  if (!Callee.isDeclaration()) return SMEM_CALLEE_OTHER;
  const Function *Source = sourceOf(&Callee);
  return Source ? Functions.kindOf(Source->Decl)
                : smem_callee_named(Callee.getName().str().c_str());
}

// The user's line, where the launch itself is in one of the runtime's wrappers.
const smem_place *HostModule::placeOf(const llvm::Instruction &Launch, smem_arena *Keep) const {
  smem_place *Place = SMEM_NEW(Keep, smem_place, 1);
  *Place = {"", 0, 0, "", true, nullptr};
  for (const llvm::DILocation *At = Launch.getDebugLoc(); At && Place->in_library;
       At = At->getInlinedAt()) {
    const Function *In = Frames.lookup(At->getScope()->getSubprogram());
    const IdentifierInfo *Name = In ? In->Decl->getIdentifier() : nullptr;
    *Place = {smem_format(Keep, "%s", At->getFilename().str().c_str()),
              At->getLine(),
              At->getColumn(),
              smem_format(Keep, "%s", Name ? Name->getNameStart() : ""),
              In && Functions.inSystemHeader(In->Decl),
              nullptr};
  }
  return Place;
}

Variable HostModule::describe(const llvm::Argument &Parameter, bool &IsAddress) const {
  const FunctionDecl *Fn = sourceOf(Parameter.getParent())->Decl;
  // `this`, and the place for the result, come first.
  const size_t FromEnd = Parameter.getParent()->arg_size() - Parameter.getArgNo();
  IsAddress = Parameter.getType()->isPointerTy();
  if (FromEnd > Fn->getNumParams()) {
    const auto *Method = dyn_cast<CXXMethodDecl>(Fn);
    if (Parameter.hasStructRetAttr() || !Method || !Method->isInstance() ||
        Method->getParent()->isLambda())
      return {};
    return {Method->getFunctionObjectParameterType(), "this", Parameter.getArgNo(),
            /*IsPointee=*/true};
  }
  const ParmVarDecl *Written = Fn->getParamDecl(Fn->getNumParams() - FromEnd);
  IsAddress &= !Written->getType()->isPointerType();
  return {Written->getType().getNonReferenceType(),
          Written->getIdentifier() ? Written->getName().str() : "an unnamed parameter",
          Parameter.getArgNo(), /*IsPointee=*/false, /*IsPublic=*/true};
}

Variable HostModule::describe(const llvm::GlobalVariable &Global) const {
  const VarDecl *Var = variableOf(Global);
  if (!Var || Var->getType()->isReferenceType()) return {};
  Variable Result{Var->getType(), Var->getNameAsString()};
  const VarDecl *Defined = Var->getInitializingDeclaration();
  if (Defined && Defined->hasInit() && !Defined->getInit()->isValueDependent() &&
      Defined->hasConstantInitialization() && Functions.isNeverWritten(Defined))
    Result.Constant = Defined->evaluateValue();
  return Result;
}

uint64_t HostModule::bytesOf(QualType Type) const {
  if (Type->isReferenceType()) return 8;
  if (Type->isIncompleteType() || Type->isFunctionType() || !Type->isConstantSizeType()) return 0;
  return AST.getTypeSizeInChars(Type).getQuantity();
}

bool HostModule::enterField(Variable &Part, uint64_t Offset) const {
  const CXXRecordDecl *Record = Part.Type->getAsCXXRecordDecl()->getDefinition();
  if (!Record || Record->isInvalidDecl() || Record->isUnion() || Record->getNumVBases())
    return false;
  const ASTRecordLayout &Layout = AST.getASTRecordLayout(Record);
  const APValue *Whole = Part.Constant && Part.Constant->isStruct() ? Part.Constant : nullptr;
  auto Enter = [&](QualType Type, uint64_t Start) {
    const CXXRecordDecl *Inner = Type->getAsCXXRecordDecl();
    if (Offset < Start || Offset - Start >= bytesOf(Type) || (Inner && Inner->isEmpty()))
      return false;
    Part.Type = Type;
    Part.Offset += Start;
    return true;
  };
  for (const FieldDecl *Field : Record->fields()) {
    Part.IsPublic &= Field->getAccess() == AS_public;
    if (Field->isBitField() ||
        !Enter(Field->getType(), Layout.getFieldOffset(Field->getFieldIndex()) / 8))
      continue;
    Part.Constant = Whole ? &Whole->getStructField(Field->getFieldIndex()) : nullptr;
    if (Field->getIdentifier())
      Part.Name += (std::exchange(Part.IsPointee, false) ? "->" : ".") + Field->getName().str();
    return true;
  }
  for (const auto [Number, Base] : llvm::enumerate(Record->bases()))
    if (Enter(Base.getType(),
              Layout.getBaseClassOffset(Base.getType()->getAsCXXRecordDecl()).getQuantity())) {
      Part.Constant = Whole ? &Whole->getStructBase(Number) : nullptr;
      return true;
    }
  return false;
}

std::optional<Variable> HostModule::scalarAt(Variable Part, uint64_t Offset) const {
  if (Part.Type.isNull() || Offset > INT32_MAX) return {};
  Part.Offset = 0;
  auto Subscript = [&](QualType Element) {
    const uint64_t Bytes = std::max<uint64_t>(bytesOf(Element), 1);
    const uint64_t Index = (Offset - Part.Offset) / Bytes;
    Part.Name += "[" + std::to_string(Index) + "]";
    Part.Type = Element;
    Part.Offset += Index * Bytes;
    Part.IsPointee = false;
    const APValue *All = std::exchange(Part.Constant, nullptr);
    if (All && All->isArray() && Index < All->getArraySize())
      Part.Constant = Index < All->getArrayInitializedElts() ? &All->getArrayInitializedElt(Index)
                                                             : &All->getArrayFiller();
  };
  if (Part.IsPointee && (!Part.Type->isRecordType() || Offset >= bytesOf(Part.Type)))
    Subscript(Part.Type);
  for (;;) {
    if (const ArrayType *Array = AST.getAsArrayType(Part.Type))
      Subscript(Array->getElementType());
    else if (!Part.Type->getAsCXXRecordDecl())
      break;
    else if (!enterField(Part, Offset - Part.Offset))
      return {};
  }
  Part.Bytes = bytesOf(Part.Type);
  if (Part.Bytes > 8 || Offset - Part.Offset >= Part.Bytes) return {};
  return Part;
}

} // namespace smem::host
