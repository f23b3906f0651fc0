#include "emit/fortran/statements.hpp"

#include <array>
#include <stdexcept>

#include "emit/fortran/expressions.hpp"
#include "emit/fortran/forms.hpp"
#include "emit/text.hpp"
#include "emit/usage.hpp"

namespace loft::emit::fortran {

using namespace ir;

namespace {

const char* reduction_name(Op op) {
  switch (op) {
    case Op::Add: return "+";
    case Op::Mul: return "*";
    case Op::BitAnd: return "iand";
    case Op::BitOr: return "ior";
    case Op::BitXor: return "ieor";
    case Op::Min: return "min";
    case Op::Max: return "max";
    case Op::And: return ".and.";
    default: return ".or.";
  }
}

bool synchronises(const Block& body) {
  bool found = false;
  for_each_stmt(body, [&](const Stmt& stmt) {
    found = found || stmt.as<Atomic>() || (stmt.as<If>() && is_critical(*stmt.as<If>()));
  });
  return found;
}

class Printer {
 public:
  Printer(Unit& unit, Locals& locals, Lines& out) : unit_(unit), locals_(locals), out_(out) {}

  void print(const Block& block) {
    const Locals::Mark mark = locals_.mark();
    for (const Stmt& stmt : block) {
      std::visit([&](const auto& kind) { print(kind); }, static_cast<const Stmt::variant&>(stmt));
    }
    locals_.release(mark);
  }

 private:
  const std::string& name_of(const Var& var) const { return unit_.names.of(var.get(), var->name); }
  std::string text(const Expr& expr) { return text_of(unit_, expr); }

  std::string assignment(const Stmt& stmt) {
    if (const auto* assign = stmt.as<Assign>()) return name_of(assign->var) + " = " + text(assign->value);
    const Store& store = *stmt.as<Store>();
    const std::string target = element_of(unit_, store.array, store.index, store.value->type.lanes);
    return target + " = " + text(store.value);
  }

  void print(const Declare& declare) {
    const std::string name = locals_.declare(declare.var);
    if (declare.value) out_.statement(name + " = " + text(declare.value));
  }
  void print(const DeclareArray& declare) { locals_.declare(declare.array); }
  void print(const Assign& assign) { out_.statement(assignment(assign)); }
  void print(const Store& store) { out_.statement(assignment(store)); }
  void print(const Break&) { out_.statement("exit"); }

  void print(const Atomic& atomic) {
    // In the order of `Atomic::Kind`.
    static constexpr auto updates = std::to_array(
        {"$0 + $1", "$0 * $1", "min($0, $1)", "max($0, $1)", "iand($0, $1)", "ior($0, $1)", "ieor($0, $1)", "$1"});
    const std::string element = element_of(unit_, atomic.array, atomic.index);
    const bool reads = atomic.kind == Atomic::Kind::Read, captures = atomic.previous && !reads;
    const bool writes = atomic.kind == Atomic::Kind::Exchange;
    out_.directive(std::string("atomic ") + (reads ? "read" : captures ? "capture" : writes ? "write" : "update"));
    if (atomic.previous) out_.statement(name_of(atomic.previous) + " = " + element);
    if (reads) return;
    std::string value = exact_text_of(unit_, atomic.value);
    if (value.starts_with('-')) value = "(" + value + ")";
    out_.statement(element + " = " + fill(updates.at(std::size_t(atomic.kind)), {{'0', element}, {'1', value}}));
    if (captures) out_.directive("end atomic");
  }

  bool print_on_one_line(const If& branch) {
    if (!branch.otherwise.empty() || branch.then.size() != 1) return false;
    const Stmt& only = branch.then[0];
    if (!only.as<Break>() && !only.as<Assign>() && !only.as<Store>()) return false;
    const std::string head = "if (" + text(branch.condition) + ") ";
    const std::string line = head + (only.as<Break>() ? "exit" : assignment(only));
    if (out_.fits(line)) out_.statement(line);
    return out_.fits(line);
  }

  void print(const If& first) {
    if (is_critical(first)) {
      out_.directive("critical (loft_atomic)");
      print(first.then);
      return out_.directive("end critical (loft_atomic)");
    }
    if (first.then.empty() && !first.otherwise.empty()) {
      return print(If{operation(Op::Not, Scalar::Bool, {first.condition}), first.otherwise});
    }
    if (print_on_one_line(first)) return;
    const If* branch = &first;
    out_.open("if (" + text(branch->condition) + ") then");
    print(branch->then);
    while (const If* next = branch->otherwise.size() == 1 ? branch->otherwise[0].as<If>() : nullptr) {
      if (is_critical(*next)) break;
      branch = next;
      out_.reopen("else if (" + text(branch->condition) + ") then");
      print(branch->then);
    }
    if (!branch->otherwise.empty()) out_.reopen("else");
    print(branch->otherwise);
    out_.close("end if");
  }

  std::string do_statement(const For& loop) {
    const std::string begin = text(loop.begin), last = offset_text_of(unit_, loop.end, -1);
    const std::string step = is_integer(loop.step, 1) ? "" : ", " + text(loop.step);
    return "do " + locals_.declare(loop.counter) + " = " + begin + ", " + last + step;
  }

  /// Returns whether the loop has a directive.
  bool print_openmp(const For& loop, const std::vector<std::string>& locals) {
    const bool simd = has_simd(loop) && !synchronises(loop.body);
    if (!unit_.style.openmp || (!has_threads(loop) && !simd)) return false;
    const auto reductions = reductions_in(loop);
    if (!reductions || breaks(loop.body)) return false;
    std::string line = !has_threads(loop) ? "simd" : simd ? "parallel do simd" : "parallel do";
    if (simd && loop.hints.vectorize > 0) line += " simdlen(" + std::to_string(simd_length(loop)) + ")";
    if (!locals.empty()) line += " private(" + join(locals) + ")";
    for (const auto& [var, op] : *reductions)
      line += " reduction(" + (reduction_name(op) + (": " + name_of(var))) + ")";
    out_.directive(line);
    return true;
  }

  void print(const For& loop) {
    const Locals::Mark outside = locals_.mark();
    Lines lines = out_.sibling();
    lines.open(do_statement(loop));
    const Locals::Mark inside = locals_.mark();
    Printer(unit_, locals_, lines).print(loop.body);
    lines.close("end do");

    if (const std::string note = note_on(loop); unit_.style.comments && !note.empty()) out_.comment(note);
    if (!print_openmp(loop, locals_.declared_since(inside)) && unroll_count(loop) > 0) {
      out_.verbatim("!GCC$ unroll " + std::to_string(unroll_count(loop)));
    }
    out_.append(lines);
    locals_.release(outside);
  }

  void print(const While& loop) {
    if (unit_.style.comments && loop.at.line > 0) out_.comment("line " + std::to_string(loop.at.line));
    out_.open("do");
    print(loop.body);
    out_.close("end do");
  }

  template <class Unlowered>
  void print(const Unlowered&) {
    throw std::logic_error("emit: a Fortran kernel has a Barrier, Fail, Scope or Leave");
  }

  Unit& unit_;
  Locals& locals_;
  Lines& out_;
};

}  // namespace

void print_body(Unit& unit, Locals& locals, Lines& out, const Block& body) { Printer(unit, locals, out).print(body); }

}  // namespace loft::emit::fortran
