#include "frontend/attributes.hpp"

#include <array>
#include <string>

#include <clang/AST/ASTContext.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/ParsedAttr.h>
#include <clang/Sema/Sema.h>

#include "frontend/parameter_names.hpp"

namespace loft::frontend {
namespace {

using namespace clang;

enum class Arguments { None, One, Several, Pairs };
enum class Subject { Loop, AnyLoop, StatementOrFunction };

struct Rule {
  const char* scoped;
  const char* name;
  Arguments arguments;
  Subject subject;
};

constexpr std::array rules{
    Rule{"loft::parallel", "parallel", Arguments::None, Subject::Loop},
    Rule{"loft::extent", "extent", Arguments::Pairs, Subject::Loop},
    Rule{"loft::resident", "resident", Arguments::None, Subject::StatementOrFunction},
    Rule{"loft::touches", "touches", Arguments::Pairs, Subject::StatementOrFunction},
    Rule{"loft::tile", "tile", Arguments::Several, Subject::AnyLoop},
    Rule{"loft::unroll", "unroll", Arguments::One, Subject::AnyLoop},
    Rule{"loft::vectorize", "vectorize", Arguments::One, Subject::AnyLoop},
};

void refuse(Sema& sema, const ParsedAttr& attribute, const Rule& rule, const char* why) {
  sema.Diag(attribute.getLoc(), sema.Diags.getCustomDiagID(DiagnosticsEngine::Error, "'%0' %1")) << rule.scoped << why;
}

/// Null if `count` is right.
const char* complaint_about(unsigned count, Arguments expected) {
  switch (expected) {
    case Arguments::None: return count == 0 ? nullptr : "takes no arguments";
    case Arguments::One: return count == 1 ? nullptr : "takes one argument";
    case Arguments::Several: return count > 0 ? nullptr : "takes at least one argument";
    case Arguments::Pairs: return count % 2 == 0 ? nullptr : "takes pairs of a pointer and a count";
  }
  return nullptr;
}

/// Clang delivers a first argument that is a bare name as an identifier.
Expr* argument(Sema& sema, const ParsedAttr& attribute, unsigned index, FunctionDecl* function) {
  if (attribute.isArgExpr(index)) {
    return function ? bind_parameters(sema, attribute.getArgAsExpr(index), *function) : attribute.getArgAsExpr(index);
  }
  const IdentifierLoc& name = *attribute.getArgAsIdent(index);
  if (function) {
    for (ParmVarDecl* parameter : function->parameters()) {
      if (parameter->getIdentifier() != name.getIdentifierInfo()) continue;
      return DeclRefExpr::Create(sema.Context, {}, {}, parameter, false, name.getLoc(),
                                 parameter->getType().getNonReferenceType(), VK_LValue);
    }
  }
  CXXScopeSpec scope;
  UnqualifiedId id;
  id.setIdentifier(name.getIdentifierInfo(), name.getLoc());
  return sema.ActOnIdExpression(sema.getCurScope(), scope, {}, id, false, false).get();
}

/// Null after an error.
AnnotateAttr* annotation(Sema& sema, const ParsedAttr& attribute, const Rule& rule, FunctionDecl* function) {
  if (const char* complaint = complaint_about(attribute.getNumArgs(), rule.arguments)) {
    refuse(sema, attribute, rule, complaint);
    return nullptr;
  }
  SmallVector<Expr*> arguments;
  for (unsigned k = 0; k < attribute.getNumArgs(); ++k) {
    arguments.push_back(argument(sema, attribute, k, function));
    if (!arguments.back()) return nullptr;
  }
  return AnnotateAttr::Create(sema.Context, rule.scoped, arguments.data(), arguments.size(), attribute.getRange());
}

/// Clang insists on constant arguments when it instantiates a declaration's annotation. If there are delayed
/// arguments, it instantiates those instead; so the template keeps the attribute, and its instantiations get a blank.
AnnotateAttr* only_for_pattern(ASTContext& context, AnnotateAttr& made) {
  const QualType type = context.getStringLiteralArrayType(context.CharTy, 0);
  Expr* blank = StringLiteral::Create(context, "", StringLiteralKind::Ordinary, false, type, made.getLocation());
  made.setDelayedArgs(context, &blank, 1);
  return &made;
}

/// The same attribute in no namespace, or in another's.
bool ignore_foreign(Sema& sema, const ParsedAttr& attribute) {
  if (attribute.hasScope() && attribute.getScopeName()->isStr("loft")) return false;
  sema.DiagnoseUnknownAttribute(attribute);
  return true;
}

template <int index>
class Attribute : public ParsedAttrInfo {
  static constexpr const Rule& rule = rules[index];

 public:
  Attribute() {
    // Clang parses the arguments only of an attribute that it also knows without a namespace.
    static constexpr Spelling spellings[] = {{ParsedAttr::AS_CXX11, rule.scoped}, {ParsedAttr::AS_CXX11, rule.name}};
    Spellings = spellings;
    OptArgs = 15;
    HasCustomParsing = true;
  }

  AttrHandling handleStmtAttribute(Sema& sema, Stmt* statement, const ParsedAttr& attribute,
                                   Attr*& result) const override {
    if (ignore_foreign(sema, attribute)) return AttributeNotApplied;
    while (auto* inner = dyn_cast<AttributedStmt>(statement)) statement = inner->getSubStmt();
    bool fits = rule.subject == Subject::StatementOrFunction || isa<ForStmt, CXXForRangeStmt>(statement) ||
                (rule.subject == Subject::AnyLoop && isa<WhileStmt, DoStmt>(statement));
    if (!fits) {
      refuse(sema, attribute, rule, "applies only to a counted or range 'for' loop");
      return AttributeNotApplied;
    }
    result = annotation(sema, attribute, rule, nullptr);
    return result ? AttributeApplied : AttributeNotApplied;
  }

  AttrHandling handleDeclAttribute(Sema& sema, Decl* declaration, const ParsedAttr& attribute) const override {
    if (ignore_foreign(sema, attribute)) return AttributeNotApplied;
    // On a declaration statement, the attribute lands on the variable.
    const auto* variable = dyn_cast<VarDecl>(declaration);
    auto* function = dyn_cast<FunctionDecl>(declaration);
    if (rule.subject != Subject::StatementOrFunction) {
      refuse(sema, attribute, rule, "applies only to a counted or range 'for' loop");
    } else if (!function && !(variable && variable->isLocalVarDecl())) {
      refuse(sema, attribute, rule, "applies only to a statement or a function");
    } else if (AnnotateAttr* made = annotation(sema, attribute, rule, function)) {
      const bool instantiated = made->args_size() > 0 && sema.getTemplateDepth(sema.getCurScope()) > 0;
      declaration->addAttr(instantiated ? only_for_pattern(sema.Context, *made) : made);
      return AttributeApplied;
    }
    return AttributeNotApplied;
  }
};

template <int... index>
struct Registrations : ParsedAttrInfoRegistry::Add<Attribute<index>>... {
  Registrations() : ParsedAttrInfoRegistry::Add<Attribute<index>>(rules[index].scoped, "")... {}
};
const Registrations<0, 1, 2, 3, 4, 5, 6> registrations;

template <class Range>
std::vector<const AnnotateAttr*> select_named(const Range& attributes, StringRef name) {
  std::vector<const AnnotateAttr*> found;
  for (const Attr* attribute : attributes) {
    const auto* annotated = dyn_cast<AnnotateAttr>(attribute);
    StringRef text = annotated ? annotated->getAnnotation() : "";
    if (text.consume_front("loft::") && text == name) found.push_back(annotated);
  }
  return found;
}

}  // namespace

std::vector<const AnnotateAttr*> attributes_named(const AttributedStmt& stmt, StringRef name) {
  return select_named(stmt.getAttrs(), name);
}

std::vector<const AnnotateAttr*> attributes_named(const Decl& decl, StringRef name) {
  return select_named(decl.attrs(), name);
}

std::vector<StringRef> attribute_names() {
  std::vector<StringRef> names;
  names.reserve(rules.size());
  for (const Rule& rule : rules) names.emplace_back(rule.name);
  return names;
}

}  // namespace loft::frontend
