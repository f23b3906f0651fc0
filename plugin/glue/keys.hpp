// Tells the instantiations of a loop apart, in a way that g++ and Clang agree on.
//
// Code in a template spells its own arguments as a type, `List<T, Value<N>>`, which <loft/detail/describe.hpp> turns
// into a key at run time. This predicts that key. Lambdas have no name that two compilers share, so each gets a tag
// from where it is written. See plan/key.hpp for the form of a key.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include <clang/AST/ASTContext.h>
#include <clang/AST/Mangle.h>

#include "glue/edits.hpp"
#include "glue/tokens.hpp"

namespace loft::glue {

struct Key {
  std::string type;       // C++ for the place that it was made for
  std::string predicted;  // what that type describes itself as, with wildcards for what cannot be known
};

class Keys {
 public:
  Keys(clang::ASTContext& context, const Tokens& tokens, Edits& edits);

  /// The key of the instantiation `scope`, for code at `at` within it. It makes the edits that the key relies on.
  Key of(const clang::DeclContext& scope, clang::SourceLocation at);

 private:
  struct Parts;
  void add_parameters(const clang::TemplateParameterList* parameters, llvm::ArrayRef<clang::TemplateArgument> arguments,
                      Parts& parts);
  void add_auto_parameters(const clang::FunctionDecl& function, const clang::FunctionDecl& pattern,
                           clang::SourceLocation at, Parts& parts);
  std::string describe(const clang::TemplateArgument& argument);
  std::string describe(clang::QualType type);
  std::string describe_value(const clang::TemplateArgument& argument);
  std::string describe_closure(const clang::CXXRecordDecl& closure);
  std::string type_id(clang::QualType type);

  clang::ASTContext& context_;
  const Tokens& tokens_;
  Edits& edits_;
  std::unique_ptr<clang::MangleContext> mangler_;
  std::map<std::string, std::string> mangled_;  // by demangled name
  clang::ClassTemplateDecl* value_template_ = nullptr;
};

}  // namespace loft::glue
