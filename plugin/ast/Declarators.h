// Finds the functions, variables and fields in a declaration that the AST consumer was handed.
#ifndef SMEM_PLUGIN_AST_DECLARATORS_H
#define SMEM_PLUGIN_AST_DECLARATORS_H

#include "Session.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"

namespace smem {

// For a template it visits the pattern; the consumer is handed the instantiations on their own.
inline void forEachDeclarator(clang::Decl *D,
                              llvm::function_ref<void(clang::DeclaratorDecl *)> Visit) {
  using namespace clang;
  if (!D || D->isInvalidDecl()) return;
  if (auto *Declarator = dyn_cast<DeclaratorDecl>(D)) {
    Visit(Declarator);
  } else if (auto *Friend = dyn_cast<FriendDecl>(D)) {
    forEachDeclarator(dyn_cast_or_null<FunctionDecl>(Friend->getFriendDecl()), Visit);
  } else if (auto *Template = dyn_cast<TemplateDecl>(D)) {
    forEachDeclarator(Template->getTemplatedDecl(), Visit);
  } else if (isa<NamespaceDecl, LinkageSpecDecl, ExportDecl, RecordDecl>(D)) {
    for (Decl *Member : cast<DeclContext>(D)->noload_decls()) forEachDeclarator(Member, Visit);
  }
}

// The consumer is not handed an instantiation of one that `decltype` or the like asked for first.
inline bool isGenericLambdaCallOperator(const clang::FunctionDecl *Function) {
  return clang::isLambdaCallOperator(Function) && Function->getDescribedFunctionTemplate();
}

// Adds a note at the line that made `Function` out of a template, if one did.
inline void noteInstantiation(const clang::FunctionDecl *Function,
                              llvm::SmallVectorImpl<Message> &Messages) {
  if (!Function->isTemplateInstantiation() || Function->getPointOfInstantiation().isInvalid())
    return;
  std::string Name;
  llvm::raw_string_ostream Out(Name);
  Function->getNameForDiagnostic(Out, Function->getASTContext().getPrintingPolicy(), false);
  Messages.push_back({Function->getPointOfInstantiation(), "in '" + Name + "', instantiated here"});
}

} // namespace smem

#endif
