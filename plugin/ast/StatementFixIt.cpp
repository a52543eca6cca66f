#include "ast/StatementFixIt.h"

#include "ast/Declarators.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"

using namespace clang;

namespace smem {
namespace {

// The innermost statement around a location that another can be put before.
struct Search {
  const SourceManager &Sources;
  SourceLocation Loc;
  const Stmt *Found = nullptr;
  const Stmt *Owner = nullptr; // if it is the body of this one, and so needs braces

  bool holds(SourceRange Range) const {
    if (Range.isInvalid()) return false;
    const CharSourceRange Expanded = Sources.getExpansionRange(Range);
    return Sources.getFileID(Expanded.getBegin()) == Sources.getFileID(Loc) &&
           Expanded.getBegin() <= Loc && Loc <= Expanded.getEnd();
  }

  // The token before the child, if that is a body.
  static SourceLocation endOfHead(const Stmt *Parent, const Stmt *Child) {
    if (const auto *If = dyn_cast<IfStmt>(Parent); If && Child == If->getThen())
      return If->getRParenLoc();
    if (const auto *If = dyn_cast<IfStmt>(Parent); If && Child == If->getElse())
      return If->getElseLoc();
    if (const auto *Loop = dyn_cast<ForStmt>(Parent); Loop && Child == Loop->getBody())
      return Loop->getRParenLoc();
    if (const auto *Loop = dyn_cast<CXXForRangeStmt>(Parent); Loop && Child == Loop->getBody())
      return Loop->getRParenLoc();
    if (const auto *Loop = dyn_cast<WhileStmt>(Parent); Loop && Child == Loop->getBody())
      return Loop->getRParenLoc();
    const auto *Loop = dyn_cast<DoStmt>(Parent);
    return Loop && Child == Loop->getBody() ? Loop->getDoLoc() : SourceLocation();
  }

  static bool isLabelled(const Stmt *Parent, const Stmt *Child) {
    const auto *Case = dyn_cast<SwitchCase>(Parent);
    return isa<LabelStmt>(Parent) || (Case && Child == Case->getSubStmt());
  }

  // The range of a statement with `#pragma unroll` starts at the pragma.
  void descend(const Stmt *Parent) {
    for (const Stmt *Child : Parent->children()) {
      if (!Child || !holds(Child->getSourceRange())) continue;
      const bool IsBody = endOfHead(Parent, Child).isValid();
      if (IsBody || isa<CompoundStmt>(Parent) || isLabelled(Parent, Child)) {
        Found = Child;
        Owner = IsBody ? Parent : nullptr;
      }
      if (Child->getBeginLoc().isFileID() || Child->getEndLoc().isFileID()) descend(Child);
      return;
    }
  }
};

} // namespace

// Just past the statement's last token, or past the semicolon after it.
static SourceLocation endOf(const Stmt *S, const ASTContext &Context) {
  const SourceManager &Sources = Context.getSourceManager();
  const SourceLocation Last = Sources.getExpansionRange(S->getEndLoc()).getEnd();
  const auto Next = Lexer::findNextToken(Last, Sources, Context.getLangOpts());
  if (Next && Next->is(tok::semi)) return Next->getEndLoc();
  return Lexer::getLocForEndOfToken(Last, 0, Sources, Context.getLangOpts());
}

static StringRef textBefore(SourceLocation Loc, const SourceManager &Sources) {
  const auto [File, Offset] = Sources.getDecomposedExpansionLoc(Loc);
  return Sources.getBufferData(File).take_front(Offset);
}

// A line break and the indentation if the location starts its line; else a space.
static std::string separatorBefore(SourceLocation Loc, const SourceManager &Sources) {
  const StringRef Before = textBefore(Loc, Sources), Rest = Before.rtrim(" \t");
  if (!Rest.ends_with("\n") || Rest.drop_back().rtrim('\r').ends_with("\\")) return " ";
  return (Twine(Rest.ends_with("\r\n") ? "\r\n" : "\n") + Before.drop_front(Rest.size())).str();
}

// What indents a statement at the start of the line of `Loc` as far as the model is. A pragma does
// not count, since it often stands at the margin.
static std::string extraIndent(SourceLocation Loc, const Stmt *Model,
                               const SourceManager &Sources) {
  while (const auto *Attributed = dyn_cast<AttributedStmt>(Model)) Model = Attributed->getSubStmt();
  const std::string Own = separatorBefore(Loc, Sources);
  const std::string Wanted = separatorBefore(Model->getBeginLoc(), Sources);
  return Own != " " && StringRef(Wanted).starts_with(Own) ? Wanted.substr(Own.size()) : "";
}

void insertStatement(ASTContext &Context, ArrayRef<Decl *> Decls, StringRef Statement,
                     Message &Note) {
  if (Note.Loc.isInvalid()) return;
  const SourceManager &Sources = Context.getSourceManager();
  Search Around{Sources, Note.Loc};
  for (Decl *D : llvm::reverse(Decls)) {
    if (!isa<FunctionDecl>(D) && !Around.holds(D->getSourceRange())) continue;
    forEachDeclarator(D, [&](const DeclaratorDecl *Candidate) {
      const Stmt *Body = Candidate->getBody();
      if (Body && !Around.Found && Around.holds(Body->getSourceRange())) Around.descend(Body);
    });
    if (Around.Found) break;
  }
  if (!Around.Found) return;

  const SourceLocation Start = Sources.getExpansionLoc(Around.Found->getBeginLoc());
  if (Around.Found->getBeginLoc().isMacroID() &&
      !Lexer::isAtStartOfMacroExpansion(Around.Found->getBeginLoc(), Sources,
                                        Context.getLangOpts()))
    return;
  if (const auto *Block = dyn_cast<CompoundStmt>(Around.Found)) {
    // The location is one of the block's braces.
    const SourceLocation End = Sources.getExpansionLoc(Block->getRBracLoc());
    if (Block->getRBracLoc().isFileID() && Note.Loc == End) {
      const std::string Indent =
          Block->body_empty() ? "" : extraIndent(End, Block->body_back(), Sources);
      Note.Fixes.push_back(FixItHint::CreateInsertion(End, Indent + Statement.str() +
                                                               separatorBefore(End, Sources)));
      return;
    }
  }
  Note.Loc = Start;
  const std::string Text =
      extraIndent(Start, Around.Found, Sources) + Statement.str() + separatorBefore(Start, Sources);
  if (!Around.Owner) return Note.Fixes.push_back(FixItHint::CreateInsertion(Start, Text));
  const SourceLocation Head = Search::endOfHead(Around.Owner, Around.Found);
  const std::string Margin = separatorBefore(Around.Owner->getBeginLoc(), Sources);
  const bool HasOwnLine =
      Head.isFileID() && Margin != " " && separatorBefore(Start, Sources) != " ";
  Note.Fixes.push_back(FixItHint::CreateInsertion(Start, HasOwnLine ? Text : "{ " + Text));
  Note.Fixes.push_back(
      FixItHint::CreateInsertion(endOf(Around.Found, Context), HasOwnLine ? Margin + "}" : " }"));
  if (HasOwnLine)
    Note.Fixes.push_back(FixItHint::CreateInsertion(
        Lexer::getLocForEndOfToken(Head, 0, Sources, Context.getLangOpts()), " {"));
}

} // namespace smem
