// A variable with static storage that a loop uses may be out of reach at the site: declared later, private, or local
// to a function that the loop calls. So it is named at the end of the file, or publishes its address where it is
// declared.
#pragma once

#include <map>
#include <string>

#include <clang/AST/ASTContext.h>

#include "glue/edits.hpp"
#include "glue/keys.hpp"

namespace loft::glue {

class Statics {
 public:
  Statics(clang::ASTContext& context, Keys& keys, Edits& edits) : context_(context), keys_(keys), edits_(edits) {}

  /// An expression of type `Root`, which is null while the variable cannot be used yet. Throws
  /// `ir::UserError` at `loop` if there is none.
  std::string address_of(const clang::ValueDecl& variable, clang::SourceLocation loop);

 private:
  std::string qualified_name(const clang::ValueDecl& variable, clang::SourceLocation loop) const;
  std::string publish(const clang::VarDecl& variable, clang::SourceLocation loop);

  clang::ASTContext& context_;
  Keys& keys_;
  Edits& edits_;
  std::map<const clang::Decl*, int> members_;
  std::map<clang::SourceLocation, int> published_;
};

}  // namespace loft::glue
