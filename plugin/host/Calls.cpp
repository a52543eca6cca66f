// Calls, constructors and launches. A callee is followed if it leads to a kernel, is handed
// something that does, or is small; any other may do whatever its arguments allow.
#include "host/Evaluator.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace smem::host {

Evaluator::Evaluator(File &In, smem_arena *Scratch, uint64_t WorkLimit)
    : In(In), Context(In.Context), WorkLimit(WorkLimit) {
  Values.arena = Scratch;
  Memory.values = &Values;
}

bool Evaluator::run(Function &Entry, smem_entry Kind) {
  State.path = smem_host_path_start(&Values);
  Value This = SMEM_NONE;
  if (const auto *Method = dyn_cast<CXXMethodDecl>(Entry.Decl); Method && Method->isInstance())
    This = allocate(Method->getFunctionObjectParameterType(),
                    Method->getParent()->isLambda() ? nullptr : "(*this)", SMEM_HOST_FOREIGN);
  SmallVector<Value, 8> Arguments;
  for (const ParmVarDecl *Parameter : Entry.Decl->parameters())
    Arguments.push_back(entryArgument(Parameter, Kind));
  escape(follow(Entry, This, Arguments));
  return !Failed;
}

Value Evaluator::follow(Function &Callee, Value This, ArrayRef<Value> Arguments) {
  const FunctionDecl *Fn = Callee.Decl;
  QualType ResultType = Fn->getReturnType();
  Frame Inner;
  Inner.This = This;
  if (!ResultType->isVoidType()) Inner.Result = allocate(ResultType, nullptr);
  Frame *Outer = std::exchange(Current, &Inner);
  size_t OuterJumps = std::exchange(JumpsBeforeLoop, Jumps.size());
  Calls.push_back(&Callee);

  for (auto [Parameter, Argument] : llvm::zip(Fn->parameters(), Arguments)) {
    QualType T = Parameter->getType();
    Value Address = Argument;
    if (!T->isReferenceType() && !isAggregate(T)) {
      Address = allocate(T, nameOf(Parameter));
      store(Address, T, Argument);
    }
    Inner.Bound[Parameter] = Address;
  }
  const auto *Method = dyn_cast<CXXMethodDecl>(Fn);
  if (Method && This != SMEM_NONE && Method->getParent()->isLambda()) {
    const CXXRecordDecl *Closure = Method->getParent();
    Inner.This = SMEM_NONE;
    for (auto [Capture, Field] : llvm::zip(Closure->captures(), Closure->fields())) {
      Value Captured = fieldOf(This, Field);
      if (Field->getType()->isReferenceType() || Capture.getCaptureKind() == LCK_This)
        Captured = load(Captured, Field->getType());
      if (Capture.capturesThis())
        Inner.This = Captured;
      else if (Capture.capturesVariable())
        Inner.Bound[Capture.getCapturedVar()] = Captured;
    }
  }
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Fn))
    for (const CXXCtorInitializer *Part : Constructor->inits()) {
      const Expr *Init = Part->getInit();
      if (Part->isMemberInitializer())
        initialiseField(This, Part->getMember(), Init);
      else if (Part->isDelegatingInitializer())
        initialise(This, Init->getType(), Init);
      else if (Part->isBaseInitializer())
        initialise(baseOf(This, Constructor->getParent(), Init->getType()), Init->getType(), Init);
      else {
        Value Record = This;
        ArrayRef<NamedDecl *> Chain = Part->getIndirectMember()->chain();
        for (const NamedDecl *Step : Chain.drop_back())
          Record = fieldOf(Record, cast<FieldDecl>(Step));
        initialiseField(Record, Part->getAnyMember(), Init);
      }
    }
  execute(Fn->getBody());
  land(&Inner);

  Failed |= Jumps.size() != JumpsBeforeLoop; // a label that the walk never got to
  Jumps.resize(JumpsBeforeLoop);
  Calls.pop_back();
  JumpsBeforeLoop = OuterJumps;
  Current = Outer;
  if (Inner.Result == SMEM_NONE || isAggregate(ResultType)) return Inner.Result;
  return load(Inner.Result, ResultType);
}

static bool isArgumentVector(const ParmVarDecl *Parameter) {
  QualType T = Parameter->getType();
  return T->isPointerType() && T->getPointeeType()->isPointerType() &&
         T->getPointeeType()->getPointeeType()->isCharType();
}

bool Evaluator::shouldFollow(Function &Callee, Value This, ArrayRef<Value> Arguments) {
  const FunctionDecl *Fn = Callee.Decl;
  if (!Fn->doesThisDeclarationHaveABody() || !Fn->getBody() || Fn->isVariadic() || Fn->isWeak() ||
      Callee.IsKernel || Fn->getNumParams() != Arguments.size() ||
      Calls.size() >= SMEM_HOST_MAX_CALL_DEPTH || llvm::is_contained(Calls, &Callee))
    return false;
  const auto *Method = dyn_cast<CXXMethodDecl>(Fn);
  const auto *Constructor = dyn_cast<CXXConstructorDecl>(Fn);
  if (Method && (Method->isLambdaStaticInvoker() || isa<CXXDestructorDecl>(Fn))) return false;
  if (Constructor && Constructor->isInheritingConstructor()) return false;
  if (Callee.LeadsToKernel) return true;

  auto LeadsToFunction = [&](Value V) { return smem_host_leads_to_function(&Memory, &State, V); };
  if (LeadsToFunction(This) || llvm::any_of(Arguments, LeadsToFunction)) return true;
  if (HelperDepth >= SMEM_HOST_MAX_HELPER_DEPTH) return false;
  // What a command line parser returns is unknown anyway, and simpler as one unknown.
  if (llvm::any_of(Fn->parameters(), isArgumentVector)) return false;
  // The standard library's containers and streams keep their values out of reach.
  if (In.Functions.inSystemHeader(Fn) &&
      ((Method && !Method->getParent()->hasTrivialDestructor()) ||
       (Fn->isInStdNamespace() && !Fn->isConstexpr() && !Fn->getIdentifier())))
    return false;
  return In.Functions.sizeOf(Callee) <= SMEM_HOST_MAX_HELPER_SIZE && !Callee.HasGoto;
}

static smem_callee kindOf(const FunctionDecl *Fn) {
  if (!Fn || !Fn->getIdentifier() || !Fn->getDeclContext()->getRedeclContext()->isTranslationUnit())
    return SMEM_CALLEE_OTHER;
  return smem_callee_named(Fn->getIdentifier()->getNameStart());
}

Value Evaluator::callUnseen(const Expr *E, const FunctionDecl *Callee, Value This,
                            ArrayRef<const Expr *> Written, ArrayRef<Value> Arguments) {
  smem_callee Kind = kindOf(Callee);
  bool InLibrary = Callee && (In.Functions.inSystemHeader(Callee) || Callee->getBuiltinID() ||
                              Kind == SMEM_CALLEE_QUERY);
  // A function with a C interface uses its pointers until it returns, unless it returns one.
  bool Borrows = InLibrary && Kind != SMEM_CALLEE_KEEPS && !E->isGLValue() &&
                 !E->getType()->isPointerType() &&
                 (Callee->isExternC() || Kind == SMEM_CALLEE_QUERY);
  auto Pass = [&](Value V, QualType Pointee) {
    const CXXRecordDecl *Record = Pointee->getAsCXXRecordDecl();
    bool Reads = Pointee.isConstQualified() &&
                 !(Record && Record->hasDefinition() && Record->hasMutableFields());
    if (InLibrary && (Reads || Borrows))
      smem_host_lend(&Memory, &State, V, !Reads);
    else
      escape(V);
  };
  Value About = SMEM_NONE;
  for (auto [Argument, V] : llvm::zip(Written, Arguments)) {
    if (V == SMEM_NONE) continue;
    QualType T = Argument->getType();
    bool IsKernel = Kind == SMEM_CALLEE_QUERY &&
                    (T->isFunctionPointerType() || T->isFunctionType() || T->isVoidPointerType());
    if (IsKernel) continue;
    if (Argument->isGLValue())
      Pass(V, T);
    else if (T->isPointerType())
      Pass(V, T->getPointeeType());
    else if (isAggregate(T))
      smem_host_lend(&Memory, &State, V, false);
    else if (!InLibrary && at(V).op != SMEM_OP_CONST) {
      Value Wide = smem_host_resize(&Values, V, 64, false);
      About = About == SMEM_NONE ? Wide : binary(SMEM_OP_OR, About, Wide);
    }
  }
  escape(This);
  if (Callee && In.Functions.get(Callee).LeadsToKernel) escape(addressOf(Callee));
  if (!Callee || !(Callee->hasAttr<ConstAttr>() || Callee->hasAttr<PureAttr>()))
    smem_host_run_unknown_code(&Memory, &State);
  if (isa<CXXConstructExpr>(E)) return SMEM_NONE;
  const char *Name = Callee ? nameOf(Callee) : nullptr;
  return unknownResult(
      E, Name ? smem_format(Values.arena, "the result of '%s'", Name) : "the result of a host call",
      About);
}

Value Evaluator::call(const Expr *E, const FunctionDecl *Callee, Value This,
                      ArrayRef<const Expr *> Written, ArrayRef<Value> Arguments) {
  if (!State.path) return SMEM_NONE;
  switch (Callee->getBuiltinID()) {
  case Builtin::BImove:
  case Builtin::BIforward:
  case Builtin::BIas_const:
  case Builtin::BIaddressof:
  case Builtin::BI__addressof:
  case Builtin::BI__builtin_addressof:
  case Builtin::BI__builtin_expect: return Arguments[0];
  case Builtin::BI__builtin_is_constant_evaluated: return constant(1, 0);
  case Builtin::BI__builtin_constant_p:
  case Builtin::BI__builtin_assume: return SMEM_NONE;
  default: break;
  }
  if (Callee->hasAttr<ReturnsTwiceAttr>()) Failed = true;
  Function &Target = In.Functions.get(Callee);
  smem_callee Kind = kindOf(Callee);
  Value Result = SMEM_NONE;
  bool IsQuery = Kind == SMEM_CALLEE_QUERY &&
                 (!Target.Decl->hasBody() || In.Functions.inSystemHeader(Target.Decl));
  if (!IsQuery && shouldFollow(Target, This, Arguments)) {
    unsigned OuterDepth = HelperDepth;
    HelperDepth = Target.LeadsToKernel ? 0 : HelperDepth + 1;
    CallSites.push_back(E->getBeginLoc());
    Result = follow(Target, This, Arguments);
    CallSites.pop_back();
    HelperDepth = OuterDepth;
  } else if (!Callee->isExternC() || !launchByRuntime(E, Kind, Arguments)) {
    Result = callUnseen(E, Callee, This, Written, Arguments);
  }
  if (Callee->isNoReturn()) State.path = nullptr;
  return Result;
}

Value Evaluator::callThrough(const CallExpr *E, Value Pointer, ArrayRef<Value> Arguments) {
  ArrayRef<const Expr *> Written(E->getArgs(), E->getNumArgs());
  smem_host_value Target = at(Pointer);
  if (Target.op == SMEM_OP_GLOBAL) {
    const FunctionDecl *Callee = In.Functions.Functions[Target.imm].Decl;
    if (Context.hasSameFunctionTypeIgnoringExceptionSpec(
            Callee->getType(), E->getCallee()->getType()->getPointeeType()))
      return call(E, Callee, SMEM_NONE, Written, Arguments);
  }
  if (Target.op == SMEM_OP_SELECT && Target.has_address)
    return evaluateChoice(
        Target.operands[0], [&] { return callThrough(E, Target.operands[1], Arguments); },
        [&] { return callThrough(E, Target.operands[2], Arguments); });
  escape(Pointer);
  return callUnseen(E, nullptr, SMEM_NONE, Written, Arguments);
}

Value Evaluator::evaluateCall(const CallExpr *E) {
  if (const auto *Launch = dyn_cast<CUDAKernelCallExpr>(E)) {
    evaluateLaunch(Launch);
    return SMEM_NONE;
  }
  const FunctionDecl *Callee = E->getDirectCallee();
  if (Callee && (Callee->isConstexpr() || Callee->getBuiltinID()))
    if (Value Constant = evaluateConstant(E); Constant != SMEM_NONE) return Constant;
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
  ArrayRef<const Expr *> Written(E->getArgs(), E->getNumArgs());
  const Expr *Object = nullptr;
  if (const auto *Member = dyn_cast<MemberExpr>(E->getCallee()->IgnoreParenImpCasts());
      Member && Method)
    Object = Member->getBase();
  if (Method && isa<CXXOperatorCallExpr>(E) && !Method->isExplicitObjectMemberFunction()) {
    Object = Written.front();
    Written = Written.drop_front();
  }
  if (Callee && E->isUnevaluatedBuiltinCall(Context)) return SMEM_NONE;
  if (!Callee && !E->getCallee()->getType()->isPointerType()) return evaluateOther(E);

  // An assignment evaluates its right side first.
  const auto *Operator = dyn_cast<CXXOperatorCallExpr>(E);
  bool ObjectLast = Operator && Operator->isAssignmentOp();
  Value Pointer = Callee ? SMEM_NONE : evaluate(E->getCallee());
  Value This = Object && !ObjectLast ? evaluate(Object) : SMEM_NONE;
  SmallVector<Value, 8> Arguments;
  for (const Expr *Argument : Written) Arguments.push_back(evaluate(Argument));
  if (Object && ObjectLast) This = evaluate(Object);
  if (!Callee) return callThrough(E, Pointer, Arguments);

  if (Method && Method->isTrivial() && Arguments.size() == 1 && This != SMEM_NONE) {
    copy(This, Arguments[0], Method->getFunctionObjectParameterType());
    return This;
  }
  if (Method && Method->isVirtual()) return callUnseen(E, Callee, This, Written, Arguments);
  return call(E, Callee, This, Written, Arguments);
}

void Evaluator::construct(Value Address, const CXXConstructExpr *E) {
  const CXXConstructorDecl *Constructor = E->getConstructor();
  ArrayRef<const Expr *> Written(E->getArgs(), E->getNumArgs());
  SmallVector<Value, 4> Arguments;
  for (const Expr *Argument : Written) Arguments.push_back(evaluate(Argument));
  if (E->requiresZeroInitialization()) zero(Address, E->getType());
  if (Constructor->isTrivial()) {
    if (Arguments.size() == 1) copy(Address, Arguments[0], E->getType());
  } else if (!E->getType()->isArrayType()) {
    call(E, Constructor, Address, Written, Arguments);
  } else if (const ConstantArrayType *Array = Context.getAsConstantArrayType(E->getType());
             Array && Context.getConstantArrayElementCount(Array) <= SMEM_HOST_MAX_ELEMENTS) {
    uint64_t Bytes = bytesOf(Context.getBaseElementType(E->getType()));
    for (uint64_t I = 0; I < Context.getConstantArrayElementCount(Array); ++I)
      call(E, Constructor, offset(Address, I * Bytes), Written, Arguments);
  } else {
    callUnseen(E, Constructor, Address, Written, Arguments);
  }
}

Evaluator::Shape Evaluator::shapeAt(Value Grid, Value Block, Value Bytes) {
  Shape Size{};
  for (uint64_t Axis = 0; Axis < 3; ++Axis) {
    Size.Grid[Axis] = smem_host_load(&Memory, &State, offset(Grid, 4 * Axis), 32);
    Size.Block[Axis] = smem_host_load(&Memory, &State, offset(Block, 4 * Axis), 32);
  }
  Size.Bytes = smem_host_resize(&Values, Bytes, 64, false);
  return Size;
}

// `Argument` gives the value of a scalar parameter, or the address of an aggregate one.
void Evaluator::noteLaunch(const Expr *E, Value Kernel, const smem_host_path *Path,
                           const Shape &Size,
                           llvm::function_ref<Value(unsigned, QualType)> Argument) {
  smem_host_value Target = at(Kernel);
  if (!Path) return;
  if (Target.op == SMEM_OP_SELECT && Target.has_address) {
    Value Test = Target.operands[0];
    noteLaunch(E, Target.operands[1], smem_host_path_assume(&Values, Path, Test), Size, Argument);
    noteLaunch(E, Target.operands[2],
               smem_host_path_assume(&Values, Path, smem_host_not(&Values, Test)), Size, Argument);
    return;
  }
  // A kernel that an unknown pointer may hold has escaped already.
  if (Target.op != SMEM_OP_GLOBAL) return escape(Kernel);
  Function &Launched = In.Functions.Functions[Target.imm];
  SmallVector<smem_argument, 8> Integers;
  auto Add = [&](unsigned Index, uint64_t Offset, Value V) {
    if (V != SMEM_NONE && !at(V).has_address)
      Integers.push_back({Index, static_cast<uint32_t>(Offset), V});
  };
  for (auto [Index, Parameter] : llvm::enumerate(Launched.Decl->parameters())) {
    QualType T = Parameter->getType();
    Value V = Argument(Index, T);
    if (V == SMEM_NONE) continue;
    const Layout &Fields = layoutOf(T);
    if (T->isIntegralOrEnumerationType() && at(V).bits == bitsOf(T)) Add(Index, 0, V);
    for (size_t I = 0; isAggregate(T) && at(V).bits == 64 && I < Fields.Slots.size(); ++I) {
      const smem_host_slot &Slot = Fields.Slots[I];
      if (Fields.IsInteger[I])
        Add(Index, Slot.offset, smem_host_load(&Memory, &State, offset(V, Slot.offset), Slot.bits));
    }
    if (isAggregate(T))
      smem_host_lend(&Memory, &State, V, false);
    else
      escape(V);
  }

  smem_host_launch Launch{};
  Launch.path = Path;
  llvm::copy(Size.Grid, Launch.grid);
  llvm::copy(Size.Block, Launch.block);
  Launch.dynamic_bytes = at(Size.Bytes).has_address ? unknown(64, "a host address") : Size.Bytes;
  smem_argument *Kept = SMEM_NEW(Values.arena, smem_argument, Integers.size());
  llvm::copy(Integers, Kept);
  Launch.argument_count = Integers.size();
  Launch.arguments = Kept;

  // The user's line, where the launch itself is in one of the runtime's wrappers.
  const SourceManager &Sources = Context.getSourceManager();
  SourceLocation Location = Sources.getFileLoc(E->getBeginLoc());
  size_t Depth = Calls.size() - 1;
  for (; Depth > 0 && Sources.isInSystemHeader(Location); --Depth)
    Location = Sources.getFileLoc(CallSites[Depth - 1]);
  PresumedLoc Where = Sources.getPresumedLoc(Location);
  smem_place *Place = SMEM_NEW(In.Keep, smem_place, 1);
  const char *Name = nameOf(Calls[Depth]->Decl);
  *Place = {Where.isValid() ? Where.getFilename() : "", Where.isValid() ? Where.getLine() : 0,
            Where.isValid() ? Where.getColumn() : 0,    Name ? Name : "",
            Sources.isInSystemHeader(Location),         nullptr};
  Launch.place = Place;
  Found.push_back({&Launched, Launch});
}

void Evaluator::evaluateLaunch(const CUDAKernelCallExpr *E) {
  Value Kernel = evaluate(E->getCallee());
  const CallExpr *Config = E->getConfig();
  SmallVector<Value, 8> Settings, Arguments;
  for (const Expr *Setting : Config->arguments())
    if (!Settings.empty() || Setting->getType()->isRecordType())
      Settings.push_back(evaluate(Setting));
  if (Settings.size() < 3 || llvm::is_contained(ArrayRef(Settings).take_front(3), SMEM_NONE) ||
      Kernel == SMEM_NONE) {
    Failed = true;
    return;
  }
  Shape Size = shapeAt(Settings[0], Settings[1], Settings[2]);
  for (const Expr *Argument : E->arguments()) Arguments.push_back(evaluate(Argument));
  noteLaunch(E, Kernel, State.path, Size, [&](unsigned Index, QualType) {
    return Index < Arguments.size() ? Arguments[Index] : SMEM_NONE;
  });
  for (Value V : Arguments) escape(V);
}

bool Evaluator::launchByRuntime(const Expr *E, smem_callee Kind, ArrayRef<Value> Arguments) {
  bool Plain = Kind == SMEM_CALLEE_LAUNCH && Arguments.size() == 6;
  if ((!Plain && (Kind != SMEM_CALLEE_LAUNCH_EX || Arguments.size() != 3)) ||
      llvm::is_contained(Arguments, SMEM_NONE))
    return false;
  // cudaLaunchConfig_t starts with the grid, the block and the bytes.
  Value Config = Arguments[0];
  Shape Size = Plain ? shapeAt(Arguments[1], Arguments[2], Arguments[4])
                     : shapeAt(Config, offset(Config, 12),
                               smem_host_load(&Memory, &State, offset(Config, 24), 64));
  Value List = Arguments[Plain ? 3 : 2];
  noteLaunch(E, Arguments[Plain ? 0 : 1], State.path, Size, [&](unsigned Index, QualType T) {
    Value Address = smem_host_load(&Memory, &State, offset(List, 8ULL * Index), 64);
    return isAggregate(T) ? Address : load(Address, T);
  });
  return true;
}

} // namespace smem::host
