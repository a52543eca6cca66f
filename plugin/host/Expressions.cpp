// Expressions other than calls. Whatever is not understood is unknown, and its operands escape.
#include "host/Evaluator.h"

using namespace clang;

namespace smem::host {

Value Evaluator::unknownResult(const Expr *E, const char *Name, Value About) {
  if (E->isGLValue()) return unknown(64, Name);
  if (isAggregate(E->getType())) return allocate(E->getType(), nullptr);
  unsigned Bits = bitsOf(E->getType());
  return Bits ? smem_host_unknown(&Values, Bits, Name, About) : SMEM_NONE;
}

Value Evaluator::evaluate(const Expr *E) {
  Value Result = SMEM_NONE;
  if (step() && State.path) {
    ++Nesting;
    Result = evaluateKind(E);
    --Nesting;
  }
  // Every user can rely on the width that the type gives.
  unsigned Bits = E->isGLValue() || isAggregate(E->getType()) ? 64 : bitsOf(E->getType());
  if (Result != SMEM_NONE && at(Result).bits == Bits) return Result;
  escape(Result);
  return Bits ? unknownResult(E, "a value that the host computes") : SMEM_NONE;
}

Value Evaluator::test(const Expr *E) {
  Value V = evaluate(E);
  if (V == SMEM_NONE) return unknown(1, "a floating-point test on the host");
  return binary(SMEM_OP_NE, V, constant(at(V).bits, 0));
}

Value Evaluator::evaluateConstant(const Expr *E) {
  Expr::EvalResult Result;
  if (E->isGLValue() || E->isValueDependent() || !E->getType()->isIntegralOrEnumerationType() ||
      !bitsOf(E->getType()) || !E->EvaluateAsInt(Result, Context))
    return SMEM_NONE;
  return constant(bitsOf(E->getType()), Result.Val.getInt().getZExtValue());
}

Value Evaluator::evaluateOther(const Expr *E) {
  if (Value Constant = evaluateConstant(E); Constant != SMEM_NONE) return Constant;
  if (E->children().empty() && !isa<CXXInheritedCtorInitExpr>(E)) return SMEM_NONE;
  // The operands may or may not be evaluated.
  for (const Stmt *Child : E->children()) {
    if (!Child) continue;
    evaluateChoice(
        unknown(1, "a construct on the host"),
        [&] {
          if (const auto *Operand = dyn_cast<Expr>(Child))
            escape(evaluate(Operand));
          else
            execute(Child);
          return SMEM_NONE;
        },
        [] { return SMEM_NONE; });
  }
  smem_host_run_unknown_code(&Memory, &State);
  return SMEM_NONE;
}

Value Evaluator::evaluateChoice(Value Test, llvm::function_ref<Value()> Then,
                                llvm::function_ref<Value()> Else) {
  smem_host_state Before = State;
  State = given(Before, Test);
  Value A = State.path ? Then() : SMEM_NONE;
  smem_host_state AfterThen = State;
  State = given(Before, smem_host_not(&Values, Test));
  Value B = State.path ? Else() : SMEM_NONE;
  if (!State.path || !AfterThen.path) {
    if (State.path) return B;
    State = AfterThen;
    return A;
  }
  State = smem_host_join(&Memory, AfterThen, State);
  if (A != SMEM_NONE && B != SMEM_NONE && at(A).bits == at(B).bits)
    return smem_host_choose(&Memory, &State, Test, A, B);
  escape(A);
  escape(B);
  return SMEM_NONE;
}

Value Evaluator::convert(Value V, QualType From, QualType To) {
  unsigned Bits = bitsOf(To);
  if (V == SMEM_NONE || !Bits)
    return Bits ? unknown(Bits, "floating-point arithmetic on the host") : SMEM_NONE;
  if (To->isBooleanType()) return binary(SMEM_OP_NE, V, constant(at(V).bits, 0));
  if (!at(V).has_address)
    return smem_host_resize(&Values, V, Bits, From->isSignedIntegerOrEnumerationType());
  escape(V);
  return unknown(Bits, "a host address");
}

Value Evaluator::evaluateCast(const CastExpr *E) {
  const Expr *Operand = E->getSubExpr();
  switch (E->getCastKind()) {
  case CK_LValueToRValue: {
    Value Address = evaluate(Operand);
    if (Operand->refersToBitField()) return SMEM_NONE;
    if (!isAggregate(E->getType())) return load(Address, Operand->getType());
    Value Copy = allocate(E->getType(), nullptr);
    copy(Copy, Address, E->getType());
    return Copy;
  }
  case CK_BitCast:
    if (!E->getType()->isPointerType()) break;
    [[fallthrough]];
  case CK_NoOp:
  case CK_LValueBitCast:
  case CK_ArrayToPointerDecay:
  case CK_FunctionToPointerDecay:
  case CK_UserDefinedConversion:
  case CK_ConstructorConversion: return evaluate(Operand);
  case CK_NullToPointer: evaluate(Operand); return constant(64, 0);
  case CK_ToVoid:
  case CK_IntegralToFloating:
  case CK_FloatingCast: evaluate(Operand); return SMEM_NONE;
  case CK_FloatingToIntegral:
  case CK_FloatingToBoolean:
    if (Value Constant = evaluateConstant(E); Constant != SMEM_NONE) return Constant;
    [[fallthrough]];
  case CK_IntegralCast:
  case CK_IntegralToBoolean:
  case CK_PointerToBoolean:
  case CK_PointerToIntegral: return convert(evaluate(Operand), Operand->getType(), E->getType());
  case CK_DerivedToBase:
  case CK_UncheckedDerivedToBase: {
    Value Address = evaluate(Operand), Base = Address;
    QualType From = Operand->getType();
    if (From->isPointerType()) From = From->getPointeeType();
    for (const CXXBaseSpecifier *Step : E->path()) {
      Base = baseOf(Base, From->getAsCXXRecordDecl(), Step->getType());
      From = Step->getType();
    }
    if (!E->getType()->isPointerType()) return Base;
    return smem_host_choose(&Memory, &State, binary(SMEM_OP_NE, Address, constant(64, 0)), Base,
                            Address);
  }
  default: break;
  }
  escape(evaluate(Operand));
  return SMEM_NONE;
}

Value Evaluator::advance(Value Pointer, QualType Element, Value Count, bool IsSigned, bool Back) {
  uint64_t Bytes = Element->isVoidType() ? 1 : bytesOf(Element);
  if (Count == SMEM_NONE || !Bytes) {
    escape(Pointer);
    return unknown(64, "a host pointer");
  }
  Value Wide = smem_host_resize(&Values, Count, 64, IsSigned);
  return smem_host_offset(&Values, Pointer,
                          binary(SMEM_OP_MUL, Wide, constant(64, Back ? 0 - Bytes : Bytes)));
}

Value Evaluator::arithmetic(BinaryOperatorKind Kind, Value A, QualType TypeA, Value B,
                            QualType TypeB, QualType Result) {
  if (Result->isPointerType()) {
    if (TypeB->isPointerType()) return arithmetic(Kind, B, TypeB, A, TypeA, Result);
    return advance(A, TypeA->getPointeeType(), B, TypeB->isSignedIntegerOrEnumerationType(),
                   Kind == BO_Sub);
  }
  bool Compares = BinaryOperator::isComparisonOp(Kind);
  if (A == SMEM_NONE || B == SMEM_NONE || (!Compares && TypeA->isPointerType())) {
    escape(A);
    escape(B);
    return SMEM_NONE;
  }
  if (BinaryOperator::isShiftOp(Kind)) B = smem_host_resize(&Values, B, at(A).bits, false);
  if (at(A).bits != at(B).bits) return SMEM_NONE;
  bool IsSigned = TypeA->isSignedIntegerOrEnumerationType();
  unsigned Flags =
      IsSigned && !Context.getLangOpts().isSignedOverflowDefined() ? SMEM_NO_SIGNED_WRAP : 0;
  switch (Kind) {
  case BO_Add: return smem_host_binary(&Values, SMEM_OP_ADD, Flags, A, B);
  case BO_Sub: return smem_host_binary(&Values, SMEM_OP_SUB, Flags, A, B);
  case BO_Mul: return smem_host_binary(&Values, SMEM_OP_MUL, Flags, A, B);
  case BO_Div: return binary(IsSigned ? SMEM_OP_SDIV : SMEM_OP_UDIV, A, B);
  case BO_Rem: return binary(IsSigned ? SMEM_OP_SREM : SMEM_OP_UREM, A, B);
  case BO_Shl: return binary(SMEM_OP_SHL, A, B);
  case BO_Shr: return binary(IsSigned ? SMEM_OP_ASHR : SMEM_OP_LSHR, A, B);
  case BO_And: return binary(SMEM_OP_AND, A, B);
  case BO_Or: return binary(SMEM_OP_OR, A, B);
  case BO_Xor: return binary(SMEM_OP_XOR, A, B);
  case BO_EQ: return binary(SMEM_OP_EQ, A, B);
  case BO_NE: return binary(SMEM_OP_NE, A, B);
  case BO_LT: return binary(IsSigned ? SMEM_OP_SLT : SMEM_OP_ULT, A, B);
  case BO_GT: return binary(IsSigned ? SMEM_OP_SLT : SMEM_OP_ULT, B, A);
  case BO_LE: return binary(IsSigned ? SMEM_OP_SLE : SMEM_OP_ULE, A, B);
  case BO_GE: return binary(IsSigned ? SMEM_OP_SLE : SMEM_OP_ULE, B, A);
  default: return SMEM_NONE;
  }
}

Value Evaluator::evaluateUnary(const UnaryOperator *E) {
  const Expr *Operand = E->getSubExpr();
  QualType T = Operand->getType();
  if (E->getOpcode() == UO_LNot) return smem_host_not(&Values, test(Operand));
  Value V = evaluate(Operand);
  unsigned Bits = bitsOf(T);
  switch (E->getOpcode()) {
  case UO_AddrOf:
  case UO_Deref:
  case UO_Plus:
  case UO_Extension: return V;
  case UO_Minus: return Bits ? arithmetic(BO_Sub, constant(Bits, 0), T, V, T, T) : SMEM_NONE;
  case UO_Not: return Bits ? binary(SMEM_OP_XOR, V, constant(Bits, UINT64_MAX)) : SMEM_NONE;
  default: break;
  }
  if (!E->isIncrementDecrementOp()) {
    escape(V);
    return SMEM_NONE;
  }
  if (Operand->refersToBitField()) return SMEM_NONE;
  Value Old = load(V, T), New = SMEM_NONE;
  // A narrow type is promoted first, so it wraps.
  QualType Wide = Context.isPromotableIntegerType(T) ? Context.getPromotedIntegerType(T) : T;
  if (T->isPointerType())
    New = advance(Old, T->getPointeeType(), constant(64, 1), false, E->isDecrementOp());
  else if (Bits)
    New = convert(arithmetic(E->isIncrementOp() ? BO_Add : BO_Sub, convert(Old, T, Wide), Wide,
                             constant(bitsOf(Wide), 1), Wide, Wide),
                  Wide, T);
  store(V, T, New);
  return E->isPostfix() ? Old : V;
}

Value Evaluator::evaluateAssignment(const BinaryOperator *E) {
  Value V = evaluate(E->getRHS());
  Value Address = evaluate(E->getLHS());
  QualType T = E->getLHS()->getType();
  if (E->getLHS()->refersToBitField()) return SMEM_NONE;
  if (const auto *Compound = dyn_cast<CompoundAssignOperator>(E)) {
    QualType Wide = Compound->getComputationLHSType();
    QualType Result = Compound->getComputationResultType();
    Value Old = load(Address, T);
    if (!T->isPointerType()) Old = convert(Old, T, Wide);
    V = arithmetic(BinaryOperator::getOpForCompoundAssignment(E->getOpcode()), Old, Wide, V,
                   E->getRHS()->getType(), Result);
    if (!T->isPointerType()) V = convert(V, Result, T);
  }
  store(Address, T, isAggregate(T) ? SMEM_NONE : V);
  return Address;
}

Value Evaluator::evaluateBinary(const BinaryOperator *E) {
  if (E->isAssignmentOp()) return evaluateAssignment(E);
  auto Right = [&] { return test(E->getRHS()); };
  if (E->getOpcode() == BO_LAnd)
    return evaluateChoice(test(E->getLHS()), Right, [&] { return constant(1, 0); });
  if (E->getOpcode() == BO_LOr)
    return evaluateChoice(test(E->getLHS()), [&] { return constant(1, 1); }, Right);
  Value A = evaluate(E->getLHS());
  Value B = evaluate(E->getRHS());
  if (E->isCommaOp()) return B;
  if (E->isPtrMemOp() || E->getOpcode() == BO_Cmp) {
    escape(A);
    return SMEM_NONE;
  }
  if (A == SMEM_NONE && E->isComparisonOp()) return evaluateConstant(E);
  return arithmetic(E->getOpcode(), A, E->getLHS()->getType(), B, E->getRHS()->getType(),
                    E->getType());
}

Value Evaluator::evaluateMember(const MemberExpr *E) {
  Value Record = evaluate(E->getBase());
  const ValueDecl *Member = E->getMemberDecl();
  if (const auto *Field = dyn_cast<FieldDecl>(Member)) {
    Value Address = fieldOf(Record, Field);
    if (Field->getType()->isReferenceType()) return load(Address, Field->getType());
    return E->isGLValue() || isAggregate(E->getType()) ? Address : load(Address, E->getType());
  }
  if (isa<EnumConstantDecl>(Member)) return evaluateConstant(E);
  if (E->hasPlaceholderType()) escape(Record);
  return addressOf(Member);
}

Value Evaluator::evaluateKind(const Expr *E) {
  E = E->IgnoreParens();
  if (const auto *Reference = dyn_cast<DeclRefExpr>(E)) {
    if (isa<EnumConstantDecl>(Reference->getDecl())) return evaluateConstant(E);
    Value Address = addressOf(Reference->getDecl());
    // Even a discarded address of a member function may have gone into a pointer to it.
    if (!E->isGLValue()) escape(Address);
    return E->isGLValue() ? Address : SMEM_NONE;
  }
  if (const auto *Literal = dyn_cast<IntegerLiteral>(E); Literal && bitsOf(E->getType()))
    return constant(bitsOf(E->getType()), Literal->getValue().getZExtValue());
  if (const auto *Cast = dyn_cast<CastExpr>(E)) return evaluateCast(Cast);
  if (const auto *Binary = dyn_cast<BinaryOperator>(E)) return evaluateBinary(Binary);
  if (const auto *Unary = dyn_cast<UnaryOperator>(E)) return evaluateUnary(Unary);
  if (const auto *Member = dyn_cast<MemberExpr>(E)) return evaluateMember(Member);
  if (const auto *Call = dyn_cast<CallExpr>(E)) return evaluateCall(Call);
  if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(E)) {
    if (!Subscript->getBase()->getType()->isPointerType()) return evaluateOther(E);
    Value Base = evaluate(Subscript->getBase());
    return advance(Base, E->getType(), evaluate(Subscript->getIdx()),
                   Subscript->getIdx()->getType()->isSignedIntegerOrEnumerationType(), false);
  }
  if (const auto *Choice = dyn_cast<AbstractConditionalOperator>(E)) {
    if (const auto *Short = dyn_cast<BinaryConditionalOperator>(E)) {
      Value Common = evaluate(Short->getCommon());
      Current->Bound[Short->getOpaqueValue()] = Common;
    }
    return evaluateChoice(
        test(Choice->getCond()), [&] { return evaluate(Choice->getTrueExpr()); },
        [&] { return evaluate(Choice->getFalseExpr()); });
  }
  if (const auto *Opaque = dyn_cast<OpaqueValueExpr>(E)) {
    if (auto Bound = Current->Bound.find(E); Bound != Current->Bound.end()) return Bound->second;
    if (Opaque->getSourceExpr()) escape(evaluate(Opaque->getSourceExpr()));
    return SMEM_NONE;
  }
  if (const auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(E)) {
    Value Address = allocate(E->getType(), nullptr);
    initialise(Address, E->getType(), Temporary->getSubExpr());
    return Address;
  }
  if (const auto *Full = dyn_cast<FullExpr>(E)) {
    if (isa<ConstantExpr>(E))
      if (Value Constant = evaluateConstant(E); Constant != SMEM_NONE) return Constant;
    Value Result = evaluate(Full->getSubExpr());
    if (const auto *Cleanups = dyn_cast<ExprWithCleanups>(E))
      if (Cleanups->cleanupsHaveSideEffects()) runCleanups();
    return Result;
  }
  if (const auto *Argument = dyn_cast<CXXDefaultArgExpr>(E)) return evaluate(Argument->getExpr());
  if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(E)) {
    Value This = std::exchange(Current->This, Current->Initialising);
    Value Result = evaluate(Default->getExpr());
    Current->This = This;
    return Result;
  }
  if (const auto *Substituted = dyn_cast<SubstNonTypeTemplateParmExpr>(E))
    return evaluate(Substituted->getReplacement());
  if (const auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(E))
    return evaluate(Rewritten->getSemanticForm());
  if (isa<CXXThisExpr>(E)) return Current->This;
  if (isa<CXXNullPtrLiteralExpr>(E)) return constant(64, 0);
  if (isa<StringLiteral, PredefinedExpr, FloatingLiteral>(E)) return SMEM_NONE;
  if (const auto *Throw = dyn_cast<CXXThrowExpr>(E)) {
    if (Throw->getSubExpr()) escape(evaluate(Throw->getSubExpr()));
    State.path = nullptr;
    return SMEM_NONE;
  }
  if (const auto *Block = dyn_cast<StmtExpr>(E)) {
    const CompoundStmt *Body = Block->getSubStmt();
    const auto *Last = Body->body_empty() ? nullptr : dyn_cast<Expr>(Body->body_back());
    for (const Stmt *S : Body->body())
      if (S != Last) execute(S);
    Value Result = Last ? evaluate(Last) : SMEM_NONE;
    runCleanups();
    return Result;
  }
  const auto *List = dyn_cast<InitListExpr>(E);
  if (List && (E->isGLValue() || bitsOf(E->getType())) && List->getNumInits() == 1)
    return evaluate(List->getInit(0));
  if (isAggregate(E->getType()) && !E->isGLValue()) {
    Value Address = allocate(E->getType(), nullptr);
    if (initialiseAggregate(Address, E->getType(), E)) {
      if (E->getType().isDestructedType()) smem_host_lend(&Memory, &State, Address, false);
      return Address;
    }
  }
  return evaluateOther(E);
}

} // namespace smem::host
