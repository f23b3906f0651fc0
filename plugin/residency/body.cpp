#include "residency/body.hpp"

#include <llvm/ADT/StringExtras.h>

namespace loft::residency {
namespace {

using namespace clang;
using Death = Interpreter::Death;

/// One node of the source, in each instantiation that has it.
template <class Node>
using Each = std::vector<std::pair<const FunctionDecl*, const Node*>>;
using Code = Each<Stmt>;
using Findings = std::vector<Finding>;

template <class Kind, class Part>
Code part_of(const Code& code, Part part) {
  Code parts;
  for (const auto& [function, node] : code) {
    const auto* whole = dyn_cast<Kind>(node);
    const Stmt* found = whole ? part(*whole) : nullptr;
    if (found && !(isa<NullStmt>(found) || (isa<CompoundStmt>(found) && found->children().empty())))
      parts.emplace_back(function, found);
  }
  return parts;
}

/// The variables that a statement declares, each in all instantiations.
std::vector<Each<VarDecl>> variables_of(const Code& code) {
  std::vector<Each<VarDecl>> variables;
  for (const auto& [function, node] : code) {
    const auto* declarations = dyn_cast<DeclStmt>(node);
    if (!declarations) continue;
    for (const auto [index, one] :
         llvm::enumerate(llvm::make_filter_range(declarations->decls(), llvm::IsaPred<VarDecl>))) {
      if (index >= variables.size()) variables.emplace_back();
      variables[index].emplace_back(function, cast<VarDecl>(one));
    }
  }
  return variables;
}

bool any(const Findings& findings, bool Summary::* property) {
  return llvm::any_of(findings, [&](const Finding& one) { return one.summary.*property; });
}

bool is_empty(const Findings& findings) {
  return llvm::all_of(findings, [](const Finding& one) {
    return one.summary.nodes.empty() && !one.summary.synchronises && !one.summary.calls;
  });
}

/// The variable that a statement returns, if a compiler may build it in the caller's place.
const VarDecl* returned_variable(const Stmt& code) {
  const auto* statement = dyn_cast<ReturnStmt>(&code);
  const Expr* value = statement ? statement->getRetValue() : nullptr;
  const auto* copy = value ? dyn_cast<CXXConstructExpr>(value->IgnoreImplicit()) : nullptr;
  const auto* name =
      copy && copy->getNumArgs() > 0 ? dyn_cast<DeclRefExpr>(copy->getArg(0)->IgnoreParenImpCasts()) : nullptr;
  const auto* variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  const bool whole = variable && variable->getASTContext().hasSameUnqualifiedType(variable->getType(), copy->getType());
  return whole && !isa<ParmVarDecl>(variable) && !name->refersToEnclosingVariableOrCapture() ? variable : nullptr;
}

using Returns = std::vector<std::pair<const Stmt*, const VarDecl*>>;

void find_returns(const Stmt* code, Returns& returns) {
  if (!code) return;
  if (const VarDecl* variable = returned_variable(*code)) returns.emplace_back(code, variable);
  for (const Stmt* part : parts_of(*code)) find_returns(part, returns);
}

/// A reference that keeps a temporary alive, other than a scalar.
bool extends_temporary(const Stmt* code, const VarDecl& variable) {
  if (!code) return false;
  const auto* temporary = dyn_cast<MaterializeTemporaryExpr>(code);
  if (temporary && temporary->getExtendingDecl() == &variable && !temporary->getType()->isScalarType()) return true;
  return llvm::any_of(parts_of(*code), [&](const Stmt* part) { return extends_temporary(part, variable); });
}

bool is_bound_to_whole_temporary(const VarDecl& variable) {
  const auto* cleanups = dyn_cast<ExprWithCleanups>(variable.getInit());
  const auto* temporary = dyn_cast<MaterializeTemporaryExpr>(cleanups ? cleanups->getSubExpr() : variable.getInit());
  return temporary && !extends_temporary(temporary->getSubExpr(), variable);
}

/// The parts of an `if`, a `switch` or a loop.
struct Control {
  Code init, condition_variable, condition, increment, element;
  std::vector<Code> bodies;
};

Control parts_of_control(const Code& code) {
  Control parts;
  const auto add = [&]<class Kind>(const Kind*) {
    if (!isa<Kind>(code.front().second)) return;
    const auto part = [&](auto get) { return part_of<Kind>(code, get); };
    if constexpr (requires(Kind one) { one.getInit(); })
      parts.init = part([](const Kind& one) { return one.getInit(); });
    if constexpr (requires(Kind one) { one.getConditionVariableDeclStmt(); }) {
      parts.condition_variable = part([](const Kind& one) { return one.getConditionVariableDeclStmt(); });
    }
    if constexpr (std::is_same_v<Kind, IfStmt>) {
      parts.condition = part([](const IfStmt& one) { return one.isConstexpr() ? nullptr : one.getCond(); });
      parts.bodies = {part([](const IfStmt& one) { return one.getThen(); }),
                      part([](const IfStmt& one) { return one.getElse(); })};
    } else if constexpr (std::is_same_v<Kind, CXXForRangeStmt>) {
      parts.element = part([](const Kind& one) { return one.getLoopVarStmt(); });
    } else {
      parts.condition = part([](const Kind& one) { return one.getCond(); });
    }
    if constexpr (std::is_same_v<Kind, ForStmt>) parts.increment = part([](const Kind& one) { return one.getInc(); });
    if constexpr (!std::is_same_v<Kind, IfStmt>) parts.bodies = {part([](const Kind& one) { return one.getBody(); })};
  };
  std::apply([&](auto... kinds) { (add(kinds), ...); },
             std::tuple<const IfStmt*, const SwitchStmt*, const ForStmt*, const CXXForRangeStmt*, const WhileStmt*,
                        const DoStmt*>());
  return parts;
}

/// Whether a range stays the same object while its loop runs.
bool is_fixed_range(const Expr* range) {
  range = range->IgnoreParenImpCasts();
  const auto* member = dyn_cast<MemberExpr>(range);
  if (!member) return isa<DeclRefExpr, CXXThisExpr>(range);
  return (!member->isArrow() || isa<CXXThisExpr>(member->getBase()->IgnoreParenImpCasts())) &&
         is_fixed_range(member->getBase());
}

class Body {
 public:
  Body(Unit& unit, const Routine& routine) : unit_(unit), routine_(routine) {}

  void run() {
    Code body;
    for (const FunctionDecl* function : routine_.instances) {
      body.emplace_back(function, function->getBody());
      find_returns(function->getBody(), returns_);
    }
    idle_ = routine_.instances.front()->isMain();
    frame_ = "loft_frame_" + std::to_string(unit_.guards++);
    const SourceLocation brace = body.front().second->getBeginLoc();
    edits_.wrap(SourceRange(brace, brace), "", " ::loft::host::Frame " + frame_ + ";" + guard_parameters(brace));
    statement(body, true);
    for (const auto& [place, variable] : returns_) {
      const std::string spare = spared_.lookup(variable->getLocation());
      if (!spare.empty()) edits_.wrap(*place, "{ " + spare, " }");
    }
  }

 private:
  Interpreter interpreter(const FunctionDecl* function) { return {unit_.program, unit_.exposure, *function}; }

  bool launches(const Code& code) const {
    return llvm::any_of(code, [&](const auto& one) { return unit_.program.launches(one.second); });
  }

  Findings analyse(const Code& code, bool copied_again = false) {
    Findings findings;
    for (const auto& [function, node] : code)
      findings.push_back({function, interpreter(function).statement(*node, copied_again)});
    return findings;
  }

  static Findings opaque(const Code& code, const std::string& reason) {
    return {{code.front().first, {.opaque = reason, .synchronises = true}}};
  }

  void remark(const Findings& findings, SourceLocation at, const std::string& when = "") {
    for (const auto& [function, summary] : findings) {
      if (!summary.opaque.empty()) {
        const char* certainty = summary.synchronises ? "all arrays return" : "all arrays may return";
        unit_.remarks.emplace_back(at, certainty + (" to the host" + when) + ": " + summary.opaque);
      } else if (summary.touches_arrays && !summary.only_transfers) {
        unit_.remarks.emplace_back(
            at, "host code touches array memory" + when + "; what it touches moves if it is on the device");
      }
    }
  }

  /// An expression that prepares for the statement, or empty if it needs nothing.
  std::string preparation(const Findings& findings, SourceLocation at) {
    const bool calls = any(findings, &Summary::calls), posts = any(findings, &Summary::posts);
    if (is_empty(findings) || (idle_ && !calls && !posts)) return "";
    idle_ = false;
    remark(findings, at);
    const auto synchronises = [](const Finding& one) { return one.summary.synchronises; };
    if (llvm::all_of(findings, synchronises)) return "::loft::host::synchronise()";
    const std::string table = unit_.tables.spell(findings, at);
    if (calls) return (any(findings, &Summary::temporaries) ? "(true, " : "(false, ") + table + ")";
    return (posts ? "::loft::host::record(" : "::loft::host::prepare(") + table + ")";
  }

  void surround(const Code& code, bool in_block, const std::string& before, const std::string& after = "") {
    if (before.empty() && after.empty()) return;
    edits_.wrap(*code.front().second, in_block ? before : "{ " + before, in_block ? after : after + " }");
  }

  void statement(const Code& code, bool in_block) {
    if (code.empty()) return;
    const Stmt& first = *code.front().second;
    if (is_parallel(first)) {
      for (const auto& one : code) unit_.resident_loops.insert(one.second);
      idle_ = false;
    } else if (isa<AttributedStmt>(first) && touches_of(first).empty()) {
      statement(part_of<AttributedStmt>(code, [](const auto& one) { return one.getSubStmt(); }), in_block);
    } else if (isa<CompoundStmt>(first)) {
      for (unsigned k = 0; k < cast<CompoundStmt>(first).size(); ++k) {
        statement(part_of<CompoundStmt>(
                      code, [&](const auto& one) { return k < one.size() ? one.body_begin()[k] : nullptr; }),
                  true);
      }
    } else if (isa<LabelStmt>(first)) {
      idle_ = false;
      statement(part_of<LabelStmt>(code, [](const auto& one) { return one.getSubStmt(); }), in_block);
    } else if (isa<SwitchCase>(first)) {
      statement(part_of<SwitchCase>(code, [](const auto& one) { return one.getSubStmt(); }), in_block);
    } else if (isa<CXXTryStmt>(first)) {
      attempt(code, in_block);
    } else if (isa<IfStmt, SwitchStmt>(first) ||
               (isa<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt>(first) && launches(code))) {
      control(code, in_block);
    } else if (isa<DeclStmt>(first)) {
      declaration(code, in_block);
    } else if (!isa<BreakStmt, ContinueStmt, GotoStmt>(first)) {
      simple(code, in_block, analyse(code));
    }
  }

  void simple(const Code& code, bool in_block, const Findings& findings) {
    const SourceLocation at = code.front().second->getBeginLoc();
    std::string before = preparation(findings, at);
    const bool calls = any(findings, &Summary::calls);
    const bool transfers = llvm::all_of(findings, [](const Finding& one) { return one.summary.only_transfers; });
    if (StringRef table = before; transfers && table.consume_front("::loft::host::prepare")) {
      return surround(code, false, "if (!::loft::host::transfer" + table.str() + ") { ", " }");
    }
    if (calls) before = "::loft::host::Call loft_call_" + std::to_string(unit_.guards++) + before;
    if (!before.empty()) before += "; ";
    surround(code, in_block && !calls, before);
  }

  /// Empty unless the variable is a copy of a vector, and the runtime cannot fail to find both.
  Findings copies_again(const Each<VarDecl>& variable) {
    const auto is_sure = [](const host::Node& node) {
      return node.op != Op::Unknown && (node.op != Op::Load || (node.flags & host::Node::Safe));
    };
    Findings findings;
    for (const auto& [function, one] : variable) {
      Summary summary = copied_vector(*one) ? interpreter(function).copy_again(*one) : Summary();
      if (summary.nodes.empty() || summary.nodes.back().op != Op::Copy || !llvm::all_of(summary.nodes, is_sure))
        return {};
      findings.push_back({function, std::move(summary)});
    }
    return findings;
  }

  void declaration(const Code& code, bool in_block) {
    const SourceLocation at = code.front().second->getBeginLoc();
    const std::vector<Each<VarDecl>> variables = variables_of(code);
    const Findings again = !idle_ && variables.size() == 1 ? copies_again(variables.front()) : Findings();
    const bool copies = !again.empty();
    const Findings findings = analyse(code, copies);
    std::string before = preparation(findings, at), after;
    if (any(findings, &Summary::calls)) {
      const std::string name = "loft_call_" + std::to_string(unit_.guards++);
      before = "::loft::host::Call " + name + before;
      after = " " + name + ".end();";
    }
    if (copies) after += " ::loft::host::prepare(" + unit_.tables.spell(again, at) + ");";
    for (const Each<VarDecl>& variable : variables) after += guard(variable, Death::Certain);
    surround(code, in_block, before.empty() ? "" : before + "; ", after);
  }

  Findings deaths(const Each<VarDecl>& variable, llvm::function_ref<Summary(Interpreter&, const VarDecl&)> find) {
    Findings findings;
    for (const auto& [function, one] : variable) {
      Interpreter own = interpreter(function);
      findings.push_back({function, find(own, *one)});
    }
    return findings;
  }

  static Summary death(Interpreter& own, const VarDecl& variable, Death how) {
    if (!variable.hasLocalStorage()) return {};
    const bool extends = extends_temporary(variable.getInit(), variable);
    const bool whole = extends && is_bound_to_whole_temporary(variable);
    if (extends && !whole) return {.opaque = "a temporary lives as long as this variable", .synchronises = true};
    return variable.getType()->isReferenceType() && !extends ? Summary() : own.death(variable, how);
  }

  /// The declaration of a guard that must follow the variable, or empty if it needs none.
  std::string guard(const Each<VarDecl>& variable, Death how) {
    const SourceLocation at = variable.front().second->getLocation();
    const Findings findings =
        deaths(variable, [&](Interpreter& own, const VarDecl& one) { return death(own, one, how); });
    if (is_empty(findings)) return "";
    remark(findings, at, " when this variable dies");
    const std::string name = "loft_local_" + std::to_string(unit_.guards++);
    std::vector<std::string> arguments;
    std::string table = unit_.tables.choose(findings, at, arguments);
    if (llvm::any_of(returns_, [&](const auto& one) { return one.second->getLocation() == at; })) {
      // The compiler may have built it in the caller's place, and then it does not die here.
      const Findings spared = deaths(variable, [&](Interpreter& own, const VarDecl& one) {
        return death(own, one, moves_plainly(own.context(), one.getType()) ? Death::Moved : Death::Possible);
      });
      spared_[at] = name + ".returned(" + unit_.tables.choose(spared, at, arguments) + "); ";
    }
    for (const std::string& argument : arguments) table += ", " + argument;
    return " ::loft::host::Local " + name + "(" + table + ");";
  }

  std::string guard_parameters(SourceLocation brace) {
    std::map<SourceLocation, Each<VarDecl>> parameters;
    for (const FunctionDecl* function : routine_.instances) {
      for (const ParmVarDecl* parameter : function->parameters())
        if (parameter->getIdentifier()) parameters[parameter->getLocation()].emplace_back(function, parameter);
    }
    std::string text;
    for (const auto& [at, parameter] : parameters) {
      Findings findings = deaths(parameter, [&](Interpreter& own, const VarDecl& one) {
        if (!one.getType()->isReferenceType()) return own.death(one, Death::Certain);
        const bool temporary = unit_.program.binds_temporary(cast<ParmVarDecl>(one));
        return temporary ? own.death(one, Death::Possible, frame_ + ".has_temporaries()") : Summary();
      });
      if (is_empty(findings)) continue;
      if (is_pack(*parameter.front().second))
        findings = opaque({{parameter.front().first, nullptr}}, "a parameter pack dies");
      remark(findings, at, " when this parameter dies");
      text += " ::loft::host::Local loft_local_" + std::to_string(unit_.guards++) + "(" +
              unit_.tables.spell(findings, brace) + ");";
    }
    return text;
  }

  void attempt(const Code& code, bool in_block) {
    const unsigned count = cast<CXXTryStmt>(code.front().second)->getNumHandlers();
    for (const auto& [function, node] : code) {
      for (unsigned k = 0; k < count; ++k) {
        const CXXCatchStmt& handler = *cast<CXXTryStmt>(node)->getHandler(k);
        const VarDecl* caught = handler.getExceptionDecl();
        const bool exposed = caught && caught->isUsed() && unit_.program.launches(&handler) &&
                             !derives_from_standard(caught->getType().getNonReferenceType(), "exception");
        if (exposed) return simple(code, in_block, opaque(code, "a parallel loop may use an exception"));
      }
    }
    statement(part_of<CXXTryStmt>(code, [](const auto& one) { return one.getTryBlock(); }), true);
    for (unsigned k = 0; k < count; ++k) {
      statement(part_of<CXXTryStmt>(code, [&](const auto& one) { return one.getHandler(k)->getHandlerBlock(); }), true);
    }
  }

  void expression(const Code& code) {
    if (code.empty()) return;
    const Findings findings = analyse(code);
    const Stmt& first = *code.front().second;
    const std::string before = preparation(findings, first.getBeginLoc());
    if (before.empty()) return;
    edits_.wrap(first.getSourceRange(),
                "(void(" + (any(findings, &Summary::calls) ? "::loft::host::Call" + before : before) + "), ", ")");
  }

  /// The initialiser of a declaration of one scalar, if it is written so that a call can go before it.
  static Code plain_initialiser(const Code& declaration) {
    const Code values = part_of<DeclStmt>(declaration, [](const DeclStmt& one) -> const Stmt* {
      const auto* variable = one.isSingleDecl() ? dyn_cast<VarDecl>(one.getSingleDecl()) : nullptr;
      const bool plain = variable && variable->getType()->isScalarType() && variable->hasInit() &&
                         !variable->isConstexpr() && variable->getInitStyle() == VarDecl::CInit &&
                         !isa<InitListExpr>(variable->getInit()->IgnoreImplicit());
      return plain ? variable->getInit() : nullptr;
    });
    return values.size() == declaration.size() ? values : Code();
  }

  /// What a range `for` needs before each of its iterations, or nothing if that cannot be told.
  Findings range_header(const Code& code) {
    Findings findings;
    for (const auto& [function, node] : code) {
      const auto& loop = *cast<CXXForRangeStmt>(node);
      const auto& range = *cast<VarDecl>(loop.getRangeStmt()->getSingleDecl());
      const bool lists_scalars = standard_name(loop.getRangeInit()->getType()) == "initializer_list" &&
                                 loop.getLoopVariable()->getType()->isScalarType();
      if (extends_temporary(range.getInit(), range) && !lists_scalars) return {};
      Summary summary = interpreter(function).header(loop);
      const bool changes = llvm::any_of(summary.nodes, [](const host::Node& one) { return one.op > Op::Read; });
      const bool repeatable = summary.nodes.empty() || (is_fixed_range(loop.getRangeInit()) && !loop.getInit());
      if (changes || summary.calls || summary.synchronises || !repeatable) return {};
      findings.push_back({function, std::move(summary)});
    }
    return findings;
  }

  /// Guards for the variables that the head of a statement declares. They cannot follow the declaration, so they go
  /// in the body, and give up the device's copy each time that ends. Returns nothing if that is not enough.
  std::optional<std::string> head_guards(const Control& parts, bool is_loop) {
    std::string text;
    for (const Code* head : {&parts.init, &parts.condition_variable}) {
      for (const Each<VarDecl>& variable : variables_of(*head)) {
        const std::string one = guard(variable, Death::Possible);
        const auto owns = [](const auto& instance) {
          return instance.second->getType().isDestructedType() != QualType::DK_none;
        };
        const bool head_launches = launches(parts.init) || launches(parts.condition_variable) ||
                                   launches(parts.condition) || launches(parts.increment);
        if (!one.empty() && (!is_loop || head_launches || llvm::any_of(variable, owns))) return std::nullopt;
        text += one;
      }
    }
    return text;
  }

  void control(const Code& code, bool in_block) {
    const Stmt& first = *code.front().second;
    const Control parts = parts_of_control(code);
    const bool is_loop = !isa<IfStmt, SwitchStmt>(first);
    const auto give_up = [&] {
      for (const Code* head : {&parts.init, &parts.condition_variable}) {
        for (const Each<VarDecl>& variable : variables_of(*head)) spared_.erase(variable.front().second->getLocation());
      }
      simple(code, in_block,
             launches(code) ? opaque(code, "a variable is declared in the head of this statement") : analyse(code));
    };
    idle_ &= !is_loop;
    std::optional<std::string> guards = head_guards(parts, is_loop);
    const bool declares = !parts.init.empty() && isa<DeclStmt>(parts.init.front().second);
    const Code initial = !declares ? parts.init : launches(parts.init) ? plain_initialiser(parts.init) : Code();
    const Code tested = plain_initialiser(parts.condition_variable);
    if (!guards || (declares && launches(parts.init) && initial.empty()) ||
        tested.size() != parts.condition_variable.size())
      return give_up();
    if (declares && initial.empty()) {
      const Findings findings = analyse(parts.init);
      if (any(findings, &Summary::calls)) return give_up();
      simple(code, in_block, findings);
    }
    if (isa<CXXForRangeStmt>(first)) *guards += range_guards(code, parts, in_block);
    expression(initial);
    expression(parts.condition_variable.empty() ? parts.condition : tested);
    expression(parts.increment);
    for (const Code& body : parts.bodies) {
      if (!body.empty() && !guards->empty()) edits_.wrap(*body.front().second, "{" + *guards + " ", " }");
      statement(body, !guards->empty());
    }
  }

  std::string range_guards(const Code& code, const Control& parts, bool in_block) {
    Findings header = range_header(code);
    if (header.empty()) header = opaque(code, "Loft does not follow this range from one iteration to the next");
    simple(code, in_block, header);
    std::string text;
    if (!is_empty(header)) {
      const std::string table = unit_.tables.spell(header, code.front().second->getBeginLoc());
      text = " ::loft::host::Local loft_local_" + std::to_string(unit_.guards++) + "(" + table + ");";
    }
    for (const Each<VarDecl>& variable : variables_of(parts.element)) text += guard(variable, Death::Certain);
    return text;
  }

  Unit& unit_;
  glue::Edits& edits_ = unit_.edits;
  const Routine& routine_;
  std::string frame_;
  bool idle_ = false;  // the program has not launched anything yet
  Returns returns_;
  llvm::DenseMap<SourceLocation, std::string> spared_;  // what to do before a variable is returned
};

}  // namespace

void instrument_body(Unit& unit, const Routine& routine) { Body(unit, routine).run(); }

}  // namespace loft::residency
