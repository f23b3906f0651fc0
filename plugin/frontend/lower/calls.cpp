#include <algorithm>
#include <utility>

#include <llvm/Support/SaveAndRestore.h>

#include "frontend/lower/lowerer.hpp"
#include "frontend/types.hpp"
#include "ir/build.hpp"
#include "ir/normalise/normalise.hpp"
#include "ir/walk.hpp"

namespace loft::frontend {

using namespace clang;

namespace {

bool is_trivial_assignment(const CXXMethodDecl& method) {
  return method.isTrivial() && (method.isCopyAssignmentOperator() || method.isMoveAssignmentOperator());
}

bool is_plain_scalar(QualType type) {
  return type->isArithmeticType() && !type->isAnyComplexType() && !type->isFloat16Type();
}

/// Only costly helpers gain from staying functions. Small ones hide reductions and subscripts from analysis.
bool is_costly(const ir::Function& function) {
  const auto is_heavy = [](const ir::Expr& node) {
    const bool is_cheap = node->name == "fabs" || node->name == "fmin" || node->name == "fmax" || node->name == "fma";
    return node->op == ir::Op::Call || (node->op == ir::Op::Math && !is_cheap);
  };
  bool heavy = ir::contains<ir::For>(function.body) || ir::contains<ir::While>(function.body);
  ir::for_each_node(function.body, [&](const ir::Expr& node) { heavy = heavy || is_heavy(node); });
  return heavy;
}

bool is_self_contained(const ir::Block& body) {
  const auto is_own = [](const ir::ArrayRef& array) {
    return array->space == ir::Space::Private || array->space == ir::Space::Table;
  };
  bool contained = !ir::contains<ir::Fail>(body) && !ir::contains<ir::Atomic>(body);
  ir::for_each_node(body, [&](const ir::Expr& node) {
    contained = contained && !(node->var && node->var->definition) && !(node->array && !is_own(node->array));
  });
  ir::for_each_stmt(body, [&](const ir::Stmt& stmt) {
    const auto* store = stmt.as<ir::Store>();
    contained = contained && !(store && !is_own(store->array));
  });
  return contained;
}

}  // namespace

Value Lowerer::call(const CallExpr& source, const Place* result) {
  if (isa<CXXPseudoDestructorExpr>(source.getCallee()->IgnoreParens())) return {};
  // The operators of `2.0i` and `1.5_km` take a `long double`.
  if (Expr::EvalResult constant; isa<UserDefinedLiteral>(source) && !source.isGLValue() &&
                                 source.EvaluateAsRValue(constant, context_.ast) && !constant.HasSideEffects) {
    if (const auto table = knowledge_.tables.find(&source, "literal", source.getType(), constant.Val)) {
      if (!result) return memory_.load(*table);
      memory_.copy(*result, *table);
      return {};
    }
  }
  const FunctionDecl& callee = callee_of(source);
  if (std::optional<Value> value = builtin(callee, source)) return *value;

  Arguments arguments(source.getArgs(), source.getNumArgs());
  const auto* method = dyn_cast<CXXMethodDecl>(&callee);
  const Expr* object = nullptr;
  if (const auto* member_call = dyn_cast<CXXMemberCallExpr>(&source)) {
    object = member_call->getImplicitObjectArgument();
  } else if (method && isa<CXXOperatorCallExpr>(source) && !method->isExplicitObjectMemberFunction()) {
    object = arguments.consume_front();
  }
  if (!object) {
    if (const auto function = as_function(callee)) {
      ir::Node node{.op = ir::Op::Call, .type = function->result->type, .function = function};
      for (const Expr* argument : arguments) node.operands.push_back(scalar(argument));
      return code_.snapshot(std::make_shared<const ir::Node>(std::move(node)));
    }
    return inline_call(callee, std::nullopt, binder_for(arguments), result);
  }

  // The right side of an assignment is evaluated first.
  const auto* as_operator = dyn_cast<CXXOperatorCallExpr>(&source);
  Binder bind = binder_for(arguments);
  if (as_operator && as_operator->isAssignmentOp()) {
    bind = [right = bind(*callee.getParamDecl(0), 0)](const ParmVarDecl&, unsigned) { return right; };
  }
  const Place self{object->getType()->isPointerType() ? pointer(object) : materialise(object).at,
                   context_.ast.getCanonicalTagType(method->getParent())};
  if (is_trivial_assignment(*method)) {
    memory_.copy(self, bind(*callee.getParamDecl(0), 0));
    return self.at;
  }
  if (isa<CXXDestructorDecl>(method)) {
    destroy(self);
    return {};
  }
  return inline_call(callee, self.at, bind, result);
}

const FunctionDecl& Lowerer::callee_of(const CallExpr& source) {
  const FunctionDecl* callee = source.getDirectCallee();
  if (!callee) {
    const Expr* target = source.getCallee();
    const Pointer to = target->getType()->isPointerType() ? pointer(target) : Pointer::to(nullptr);
    const auto* known = to.targets.size() == 1 ? dynamic_cast<const FunctionRegion*>(to.targets[0].region) : nullptr;
    if (!known) {
      context_.refuse("a parallel loop cannot call a function that is chosen at run time; pass a lambda to a template");
    }
    return known->function;
  }
  const auto* method = dyn_cast<CXXMethodDecl>(callee);
  const auto* access = dyn_cast<MemberExpr>(source.getCallee()->IgnoreParens());
  if (!method || !method->isVirtual() || (access && access->hasQualifier())) return *callee;
  const CXXMethodDecl* exact = method->getDevirtualizedMethod(access ? access->getBase() : source.getArg(0), false);
  if (!exact || exact->getCanonicalDecl() != method->getCanonicalDecl()) {
    context_.refuse("virtual call to '" + method->getNameAsString() +
                    "' in a parallel loop; make the class 'final', or the loop a template");
  }
  return *callee;
}

Lowerer::Binder Lowerer::binder_for(Arguments arguments) {
  return [this, arguments](const ParmVarDecl& parameter, unsigned index) {
    if (parameter.getType()->isReferenceType()) return lvalue(arguments[index]);
    Place copy = allocate(&parameter, parameter.getType(), parameter.getNameAsString());
    initialise(copy, arguments[index]);
    if (has_destructor_code(copy.type)) live_objects_.push_back(copy);
    return copy;
  };
}

const FunctionDecl& Lowerer::definition_of(const FunctionDecl& callee) const {
  const std::string name = callee.getNameAsString();
  const auto* method = dyn_cast<CXXMethodDecl>(&callee);
  const StringRef owner = method && method->getParent()->getIdentifier() ? method->getParent()->getName() : "";
  if (callee.isReplaceableGlobalAllocationFunction() || owner.ends_with("allocator") || name == "malloc" ||
      name == "calloc" || name == "free" || name == "_M_realloc_insert" || name == "_M_create_storage" ||
      name == "_S_check_init_len") {
    context_.refuse("memory cannot be allocated or freed in a parallel loop; use a local array, or allocate before it");
  }
  if (StringRef(name).starts_with("__throw_")) {
    context_.refuse("this call can throw an exception, which a parallel loop cannot; use '[]' or '*', and 'assert'");
  }
  if (owner == "basic_ostream" || owner == "basic_istream" || name == "__ostream_insert" || name == "printf" ||
      name == "fprintf" || name == "puts") {
    context_.refuse("a parallel loop cannot do input or output; store the values and print them after the loop");
  }
  if (owner == "_Bit_reference" && callee.isOverloadedOperator()) {
    context_.refuse(
        "the elements of 'std::vector<bool>' share bytes, so iterations cannot write them independently; "
        "use 'std::vector<char>'");
  }
  const FunctionDecl* definition = nullptr;
  if (!callee.hasBody(definition) || callee.isVariadic()) {
    context_.refuse("'" + name + "' has no definition in this file, so a parallel loop cannot call it; " +
                    "define it in a header");
  }
  return *definition;
}

void Lowerer::enter_closure(const CXXRecordDecl& closure) {
  FieldDecl* outer_this = nullptr;
  closure.getCaptureFields(frame().captures, outer_this);
  if (!frame().self) return;
  frame().closure = Place{*frame().self, context_.ast.getCanonicalTagType(&closure)};
  frame().self.reset();
  if (!outer_this) return;
  const Place captured = memory_.member(*frame().closure, *outer_this);
  frame().self = captured.type->isPointerType() ? std::get<Pointer>(memory_.load(captured)) : captured.at;
}

Value Lowerer::inline_call(const FunctionDecl& callee, const std::optional<Pointer>& object, const Binder& bind,
                           const Place* result) {
  const FunctionDecl& definition = definition_of(callee);
  Frame inner;
  inner.function = &definition;
  inner.self = object;
  for (const ParmVarDecl* parameter : definition.parameters()) {
    inner.parameters.push_back(bind(*parameter, parameter->getFunctionScopeIndex()));
    inner.variables.emplace(parameter, inner.parameters.back());
  }
  if (result) inner.result = *result;
  inner.live_objects = live_objects_.size();
  inner.returned.emplace(code_);

  context_.enter_call(definition);
  frames_.push_back(std::move(inner));
  const Context::At at(context_, definition.getLocation());
  const auto* method = dyn_cast<CXXMethodDecl>(&definition);
  if (method && method->getParent()->isLambda()) enter_closure(*method->getParent());
  code_.scope([&](int label) {
    frame().label = label;
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&definition)) {
      run_initialisers(*constructor, {*object, context_.ast.getCanonicalTagType(constructor->getParent())});
    }
    statement(definition.getBody());
  });
  Value value = frame().sole_result.index() != 0 ? frame().sole_result : frame().returned->result();
  frames_.pop_back();
  context_.leave_call();
  return value;
}

std::shared_ptr<const ir::Function> Lowerer::as_function(const FunctionDecl& callee) {
  const FunctionDecl* definition = callee.getDefinition();
  if (!definition || !callee.getIdentifier() || context_.is_library(definition->getLocation()) ||
      !is_plain_scalar(callee.getReturnType()) || !callee.getReturnType()->isRealFloatingType() ||
      !std::ranges::all_of(callee.parameters(), is_plain_scalar, &ParmVarDecl::getType) ||
      knowledge_.must_inline[definition]) {
    return nullptr;
  }
  if (const auto found = functions.find(definition); found != functions.end()) return found->second;

  ir::Function function{.name = callee.getNameAsString()};
  const ir::Var result = ir::variable("result", *scalar_of(context_, callee.getReturnType()));
  function.body = code_.apart([&] {
    const llvm::SaveAndRestore point(point_, code_.declaration_point());
    code_.conditionally([&] {
      const Value value = inline_call(*definition, std::nullopt, [&](const ParmVarDecl& parameter, unsigned) {
        Place place = allocate(&parameter, parameter.getType(), parameter.getNameAsString(), true);
        function.parameters.push_back(ir::variable(parameter.getNameAsString(), *scalar_of(context_, place.type)));
        memory_.store(place, ir::ref(function.parameters.back()));
        return place;
      });
      if (value.index() != 0) code_.emit(ir::Assign{result, std::get<ir::Expr>(value)});
    });
  });
  ir::normalise(function.body);
  const auto* last = function.body.empty() ? nullptr : function.body.back().as<ir::Assign>();
  ir::VarSet outer = ir::assigned_in(function.body);
  for (const ir::Var& own : ir::declared_in(function.body)) outer.erase(own);
  if (!last || last->var != result || outer.size() != 1 || !is_costly(function) || !is_self_contained(function.body)) {
    knowledge_.must_inline[definition] = true;
    throw Restart{};
  }
  function.result = last->value;
  function.body.pop_back();
  return functions[definition] = std::make_shared<const ir::Function>(std::move(function));
}

}  // namespace loft::frontend
