#include "emit/c/statements.hpp"

#include <stdexcept>

#include "emit/c/expressions.hpp"
#include "emit/types.hpp"
#include "ir/build.hpp"

namespace loft::emit::c {

using namespace ir;
using plan::Target;

namespace {

class Printer {
 public:
  Printer(Unit& unit, Writer& out, const Usage& usage, const std::vector<Fixable>& fixable)
      : unit_(unit), out_(out), usage_(usage), fixable_(fixable) {}

  void print(const Block& block) {
    for (const Stmt& stmt : block)
      std::visit([&](const auto& kind) { print(kind); }, static_cast<const Stmt::variant&>(stmt));
  }

  void fix_parameters() {
    for (const auto& [var, macro] : fixable_) when_defined(macro, name_of(var) + " = " + macro + ";");
  }

 private:
  const std::string& name_of(const Var& var) const { return unit_.names.of(var.get(), var->name); }
  std::string text(const Expr& expr) { return text_of(unit_, expr); }

  void when_defined(const std::string& macro, const std::string& statement) {
    out_.line("#ifdef " + macro);
    out_.line(statement);
    out_.line("#endif");
  }

  void open(const std::string& head, const std::string& note = "") {
    out_.code(head, unit_.style.comments && !note.empty() ? "  // " + note : "");
    out_.indent();
  }

  void nested(const Block& block) {
    const Names::Scope scope(unit_.names);
    print(block);
  }

  void print(const Declare& declare) {
    const std::string value = declare.value ? " = " + text(declare.value) : "";
    const bool constant = declare.value && !usage_.assigned.contains(declare.var);
    out_.code((constant ? "const " : "") + unit_.type(declare.var->type) + " " +
              unit_.names.bind(declare.var.get(), usage_.hint_for(*declare.var)) + value + ";");
  }

  void print(const DeclareArray& declare) {
    const Array& array = *declare.array;
    const ArrayUse use = usage_.of(declare.array);
    const bool whole_words = use.atomic && size_of(array.element) < 4;
    const Expr size = whole_words ? (array.size + 3) / 4 * 4 : array.size;
    std::string line(array.space == Space::Shared ? unit_.dialect.shared_array : "");
    if (use.vectors || whole_words) line += unit_.dialect.aligned;
    line += unit_.type(storage_of(array.element)) + " " + unit_.names.bind(&array, array.name);
    out_.line(line + "[" + (is_integer(size, 0) ? "1" : text(size)) + "];");
  }

  void print(const Assign& assign) {
    out_.code(assignment(unit_, name_of(assign.var), ref(assign.var), assign.value) + ";");
  }

  void print(const Store& store) {
    if (store.value->type.lanes > 1) return out_.code(vector_store(unit_, store) + ";");
    const std::string target = element_of(unit_, store.array, store.index);
    out_.code(assignment(unit_, target, load(store.array, store.index), store.value) + ";");
  }

  void print(const Atomic& atomic) {
    out_.code((atomic.previous ? name_of(atomic.previous) + " = " : "") + atomic_call(unit_, atomic) + ";");
  }

  void print(const If& first) {
    if (first.otherwise.empty() && first.then.size() == 1 && first.then[0].as<Break>()) {
      return out_.code("if (" + text(first.condition) + ") break;");
    }
    if (first.then.empty() && !first.otherwise.empty()) return print(If{negation(first.condition), first.otherwise});
    const If* branch = &first;
    open("if (" + text(branch->condition) + ") {");
    nested(branch->then);
    while (branch->otherwise.size() == 1 && branch->otherwise[0].as<If>()) {
      branch = branch->otherwise[0].as<If>();
      out_.outdent();
      open("} else if (" + text(branch->condition) + ") {");
      nested(branch->then);
    }
    if (!branch->otherwise.empty()) {
      out_.outdent();
      open("} else {");
      nested(branch->otherwise);
    }
    out_.close("}");
  }

  /// Returns whether the loop has an OpenMP directive.
  bool print_openmp(const For& loop) {
    if (!unit_.is(Target::C) || !unit_.style.openmp || (!has_threads(loop) && !has_simd(loop))) return false;
    const auto reductions = reductions_in(loop);
    if (!reductions || breaks(loop.body)) return false;
    std::string line = "#pragma omp";
    if (has_threads(loop)) line += " parallel for";
    if (has_simd(loop)) line += " simd";
    if (has_simd(loop) && loop.hints.vectorize > 0) line += " simdlen(" + std::to_string(simd_length(loop)) + ")";
    for (const auto& [var, op] : *reductions) {
      const bool extreme = op == Op::Min || op == Op::Max;
      line += " reduction(" + (extreme ? std::string(plan::name_of(op)) : symbol_of(op)) + " : " + name_of(var) + ")";
    }
    out_.line(line);
    unit_.loop_hints |= has_simd(loop);
    return true;
  }

  void print_unroll(const For& loop) {
    const std::int64_t count = unroll_count(loop);
    if (count == 0) return;
    const bool bare = !unit_.is(Target::C) && loop.hints.unroll <= 0;
    constexpr std::int64_t generous = 64;  // GCC wants a number
    out_.line(std::string(unit_.dialect.unroll) +
              (bare ? "" : " " + std::to_string(count == whole_loop ? generous : count)));
    unit_.loop_hints = true;
  }

  void print(const For& loop) {
    const Names::Scope scope(unit_.names);
    const bool directed = print_openmp(loop);
    if (!directed) print_unroll(loop);
    const std::string begin = text(loop.begin), end = code_of(unit_, loop.end).at(Precedence::Shift);
    const std::string counter = unit_.names.bind(loop.counter.get(), loop.counter->name);
    const std::string step = is_integer(loop.step, 1) ? "++" + counter : counter + " += " + text(loop.step);
    open("for (" + unit_.type(loop.counter->type) + " " + counter + " = " + begin + "; " + counter + " < " + end +
             "; " + step + ") {",
         note_on(loop));
    if (directed && has_threads(loop)) fix_parameters_again(loop.body);
    print(loop.body);
    out_.close("}");
  }

  /// Compilers move a threaded loop into a function of its own before they propagate constants.
  void fix_parameters_again(const Block& body) {
    for (const auto& [var, macro] : fixable_) {
      if (!uses(body, var)) continue;
      when_defined(macro, "const " + unit_.type(var->type) + " " + name_of(var) + " = " + macro + ";");
    }
  }

  void print(const While& loop) {
    const If* test = loop.body.empty() ? nullptr : loop.body[0].as<If>();
    const bool tests_first = test && test->otherwise.empty() && test->then.size() == 1 && test->then[0].as<Break>();
    const std::string note = loop.at.line > 0 ? "line " + std::to_string(loop.at.line) : "";
    open((tests_first ? "while (" + text(negation(test->condition)) + ") {" : "for (;;) {"), note);
    nested(tests_first ? Block(loop.body.begin() + 1, loop.body.end()) : loop.body);
    out_.close("}");
  }

  void print(const Break&) { out_.line("break;"); }

  void print(const Barrier&) {
    if (unit_.is(Target::C)) throw std::logic_error("emit: a CPU kernel has a barrier");
    if (!unit_.dialect.barrier_macro.empty()) unit_.define("loft_barrier", std::string(unit_.dialect.barrier_macro));
    out_.line(unit_.dialect.group_barrier);
  }

  template <class Unlowered>
  void print(const Unlowered&) {
    throw std::logic_error("emit: a kernel still has a Fail, Scope or Leave");
  }

  Unit& unit_;
  Writer& out_;
  const Usage& usage_;
  const std::vector<Fixable>& fixable_;
};

}  // namespace

void print_body(Unit& unit, Writer& out, const Block& body, const Usage& usage, const std::vector<Fixable>& fixable) {
  Printer printer(unit, out, usage, fixable);
  if (!unit.is(Target::C) || !unit.style.openmp) printer.fix_parameters();
  printer.print(body);
}

}  // namespace loft::emit::c
