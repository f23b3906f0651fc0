#include "emit/c/file.hpp"

#include <algorithm>

#include "emit/c/expressions.hpp"
#include "emit/c/kernels.hpp"
#include "emit/c/macros.hpp"
#include "emit/types.hpp"
#include "emit/usage.hpp"
#include "ir/build.hpp"

namespace loft::emit::c {

using namespace ir;
using plan::Target;

namespace {

class File {
 public:
  File(Target target, const Style& style) : unit_(target, style), macros_(unit_), body_(style.indent) {}

  std::string print(std::span<const Piece> pieces) {
    for (const Piece& piece : pieces) survey(*piece.variant);
    for (const Piece& piece : pieces) print_piece(piece);
    Writer out(unit_.style.indent);
    out.line("// " + std::string(unit_.dialect.title));
    print_prologue(out);
    out.gap();
    macros_.print(out);
    out.gap();
    out.append(unit_.helpers);
    out.append(body_);
    if (!unit_.dialect.epilogue.empty()) out.gap();
    out.lines(unit_.dialect.epilogue);
    return out.text();
  }

 private:
  /// Claims the names that are not ours to choose, before any other is given out.
  void survey(const Variant& variant) {
    const auto declare_constants_in = [&](const Expr& expr) {
      for_each_node(expr, [&](const Expr& node) {
        if (node->op == Op::Variable && is_constant(node->var)) macros_.declare(node->var);
      });
    };
    for (const Var& constant : variant.constants) macros_.declare(constant);
    if (variant.disjoint) declare_constants_in(variant.disjoint);
    for (const Kernel& kernel : variant.kernels) {
      unit_.names.reserve(kernel.name);
      unit_.names.reserve(kernel.name + "_entry");
      const Signature& signature = signatures_[&kernel] = signature_of(kernel);
      for (const Var& constant : signature.constants) macros_.declare(constant);
      std::ranges::for_each(kernel.threads, declare_constants_in);
      if (kernel.resident) declare_constants_in(kernel.resident);
      if (signature.tables.empty()) continue;
      divergent_.merge(divergent_tables(kernel.body));
      for (const auto& function : signature.functions) {
        Block whole = function->body;
        whole.emplace_back(Declare{temporary(function->result->type), function->result});
        divergent_.merge(divergent_tables(whole));
      }
    }
  }

  void print_prologue(Writer& out) {
    out.lines(unit_.dialect.prologue);
    for (const std::string& extension : unit_.extensions)
      out.line("#pragma OPENCL EXTENSION " + extension + " : enable");
    if (unit_.loop_hints && !unit_.is(Target::Cuda)) {
      out.lines(
          "#ifdef __clang__  // A loop's pragma is only a request.\n"
          "#pragma clang diagnostic ignored \"-Wunknown-warning-option\"\n"
          "#pragma clang diagnostic ignored \"-Wpass-failed\"\n#endif");
    }
  }

  void print_piece(const Piece& piece) {
    const std::string restricted = macros_.restriction(*piece.variant);
    for (const Kernel& kernel : piece.variant->kernels) {
      const Signature& signature = signatures_.at(&kernel);
      for (const ArrayRef& table : signature.tables) define_table(table);
      for (const auto& function : signature.functions) define_function(function);
      body_.gap();
      if (unit_.style.comments) body_.line("// " + origin_of(*piece.nest, *piece.variant));
      print_kernel(unit_, body_, kernel, signature, restricted);
    }
  }

  void define_function(const std::shared_ptr<const Function>& function) {
    if (!functions_.insert(function.get()).second) return;
    unit_.names.bind(function.get(), function->name);
    body_.gap();
    print_function(unit_, body_, *function);
  }

  void define_table(const ArrayRef& table) {
    const auto twin = std::ranges::find_if(tables_, [&](const ArrayRef& other) {
      return same_table(*other, *table) && divergent_.contains(other) == divergent_.contains(table);
    });
    if (twin != tables_.end()) return unit_.names.alias(table.get(), unit_.names.of(twin->get(), table->name));
    tables_.push_back(table);

    const std::size_t bytes = table->values.size() * size_of(table->element);
    const bool uniform = !divergent_.contains(table) && bytes <= constant_room_;
    if (uniform) constant_room_ -= std::min(constant_room_, bytes + 16);
    body_.gap();
    body_.open(std::string(uniform ? unit_.dialect.uniform_table : unit_.dialect.divergent_table) +
               std::string(unit_.dialect.aligned) + unit_.type(storage_of(table->element)) + " " +
               unit_.names.bind(table.get(), table->name) + "[" + std::to_string(table->values.size()) + "] = {");
    print_values(*table);
    body_.close("};");
  }

  /// Each row of a table with several ranks begins a line.
  void print_values(const Array& table) {
    constexpr std::size_t width = 110;
    const std::size_t row =
        table.shape.size() > 1 ? std::max<std::int64_t>(table.shape.back(), 1) : table.values.size();
    std::string line;
    for (std::size_t k = 0; k < table.values.size(); ++k) {
      const std::string value = literal_code(unit_, storage_of(table.element), table.values[k]).text + ",";
      if (!line.empty() && (k % row == 0 || line.size() + value.size() > width)) body_.line(std::exchange(line, ""));
      line += line.empty() ? value : " " + value;
    }
    body_.line(line);
  }

  Unit unit_;
  Macros macros_;
  Writer body_;
  std::unordered_map<const Kernel*, Signature> signatures_;
  std::unordered_set<const Function*> functions_;
  std::unordered_set<ArrayRef> divergent_;
  std::vector<ArrayRef> tables_;
  std::size_t constant_room_ = 60000;  // of the 64 KiB that a CUDA module may have
};

}  // namespace

std::string print_file(Target target, std::span<const Piece> pieces, const Style& style) {
  return File(target, style).print(pieces);
}

}  // namespace loft::emit::c
