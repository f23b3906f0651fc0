#include "ir/dump.hpp"

#include <array>
#include <map>
#include <sstream>
#include <unordered_map>

namespace loft::ir {
namespace {

std::string spelling(Type type) {
  return std::string(name_of(type.scalar)) + (type.lanes > 1 ? "x" + std::to_string(type.lanes) : "");
}

const char* infix(Op op) {
  static const std::map<Op, const char*> symbols = {
      {Op::Add, "+"},  {Op::Sub, "-"},    {Op::Mul, "*"},   {Op::Div, "/"},    {Op::Rem, "%"}, {Op::Shl, "<<"},
      {Op::Shr, ">>"}, {Op::BitAnd, "&"}, {Op::BitOr, "|"}, {Op::BitXor, "^"}, {Op::Eq, "=="}, {Op::Ne, "!="},
      {Op::Lt, "<"},   {Op::Le, "<="},    {Op::And, "&&"},  {Op::Or, "||"}};
  const auto found = symbols.find(op);
  return found == symbols.end() ? nullptr : found->second;
}

class Dumper {
 public:
  std::string text(const Expr& expr, bool nested = false) {
    if (!expr) return "none";
    const std::vector<Expr>& operands = expr->operands;
    if (const char* symbol = infix(expr->op)) {
      const std::string left = text(operands[0], true);
      const std::string whole = left + " " + symbol + " " + text(operands[1], true);
      return nested ? "(" + whole + ")" : whole;
    }
    switch (expr->op) {
      case Op::Literal: return literal_text(*expr);
      case Op::Variable: return name(expr->var);
      case Op::Load: return element(expr->array, operands[0], expr->type);
      case Op::Cast: return spelling(expr->type) + list(operands);
      case Op::Math: return expr->name + list(operands);
      case Op::Call: return expr->function->name + list(operands);
      case Op::Bitcast:
      case Op::Read:
      case Op::Probe: return std::string(name_of(expr->op)) + "<" + spelling(expr->type) + ">" + list(operands);
      default: break;
    }
    const bool numbered = operands.empty() || expr->op == Op::Lane;
    return std::string(name_of(expr->op)) + (numbered ? "#" + std::to_string(expr->bits) : "") +
           (operands.empty() ? "" : list(operands));
  }

  std::string list(const std::vector<Expr>& operands) {
    std::string joined;
    for (const Expr& operand : operands) joined += (joined.empty() ? "" : ", ") + text(operand);
    return "(" + joined + ")";
  }

  std::string name(const Var& var) {
    if (var->definition && !names_.contains(var.get())) {
      const std::string definition = text(var->definition);
      host_ += "host " + spelling(var->type) + " " + name(var.get(), var->name) + " = " + definition + "\n";
    }
    return name(var.get(), var->name);
  }

  void line(const std::string& content) { lines_ += std::string(2 * depth_, ' ') + content + "\n"; }

  void write(const Block& block) {
    for (const Stmt& stmt : block) std::visit([this](const auto& kind) { write(kind); }, stmt);
  }

  void section(const std::string& head, const Block& block) {
    line(head + ":");
    ++depth_;
    write(block);
    --depth_;
  }

  void write(const For& s) {
    static constexpr std::array runs{"", " unrolled", " threads", " simd", " threads simd"};
    const std::string step = text(s.step);
    const std::string range = text(s.begin) + " to " + text(s.end) + (step == "1" ? "" : " step " + step);
    section("for " + spelling(s.counter->type) + " " + name(s.counter) + " = " + range + runs.at(int(s.run)) +
                (s.hints.parallel ? " parallel" : ""),
            s.body);
  }

  std::string finish() const { return host_ + lines_; }

 private:
  static std::string literal_text(const Node& node) {
    std::ostringstream out;
    out.precision(node.type == Scalar::F64 ? 17 : 9);
    if (node.type == Scalar::Bool) {
      out << (node.bits ? "true" : "false");
    } else if (plan::is_float(node.type.scalar)) {
      out << std::bit_cast<double>(node.bits) << name_of(node.type.scalar);
    } else if (plan::is_signed(node.type.scalar)) {
      out << std::int64_t(node.bits);
    } else {
      out << node.bits;
    }
    return out.str();
  }

  const std::string& name(const void* thing, const std::string& hint) {
    auto [entry, added] = names_.try_emplace(thing, hint);
    if (added && taken_[hint]++ > 0) entry->second += "." + std::to_string(taken_[hint]);
    return entry->second;
  }

  std::string name(const ArrayRef& array) {
    if (array->buffer && !names_.contains(array.get())) {
      const std::string place = text(array->buffer->address) + " size " + text(array->buffer->size);
      host_ += "view " + spelling(array->element) + " " + name(array.get(), array->name) + " at " + place + "\n";
    }
    return name(array.get(), array->name);
  }

  std::string element(const ArrayRef& array, const Expr& index, Type type) {
    const std::string head = name(array);
    return head + "[" + text(index) + (type.lanes > 1 ? " :+ " + std::to_string(type.lanes) : "") + "]";
  }

  void write(const Declare& s) {
    const std::string value = s.value ? " = " + text(s.value) : "";
    line(spelling(s.var->type) + " " + name(s.var) + value);
  }
  void write(const DeclareArray& s) {
    line((s.array->space == Space::Shared ? "shared " : "") + spelling(s.array->element) + " " +
         element(s.array, s.array->size, {}));
  }
  void write(const Assign& s) {
    const std::string value = text(s.value);
    line(name(s.var) + " = " + value);
  }
  void write(const Store& s) {
    const std::string value = text(s.value);
    line(element(s.array, s.index, s.value->type) + " = " + value);
  }
  void write(const Atomic& s) {
    static constexpr std::array kinds{"add", "mul", "min", "max", "and", "or", "xor", "exchange", "compare_exchange",
                                      "read"};
    const std::string place = element(s.array, s.index, {});
    const std::string operands = list({s.value, s.expected});
    line((s.previous ? name(s.previous) + " = " : "") + "atomic " + kinds.at(int(s.kind)) + " " + place + operands);
  }
  void write(const If& s) {
    section("if " + text(s.condition), s.then);
    if (!s.otherwise.empty()) section("else", s.otherwise);
  }
  void write(const While& s) { section("loop", s.body); }
  void write(const Break&) { line("break"); }
  void write(const Barrier&) { line("barrier"); }
  void write(const Fail& s) { line("fail " + std::to_string(s.failure)); }
  void write(const Scope& s) { section("scope " + std::to_string(s.label), s.body); }
  void write(const Leave& s) { line("leave " + std::to_string(s.label)); }

  std::unordered_map<const void*, std::string> names_;
  std::unordered_map<std::string, int> taken_;
  std::string host_, lines_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string dump(const Expr& expr) { return Dumper().text(expr); }

std::string dump(const Block& block) {
  Dumper dumper;
  dumper.write(block);
  return dumper.finish();
}

std::string dump(const Nest& nest) {
  Dumper dumper;
  for (const Carried& carried : nest.carried) {
    const std::string initial = dumper.text(carried.initial);
    const std::string final = carried.final ? " to " + dumper.text(carried.final) : "";
    dumper.line("carried " + spelling(carried.var->type) + " " + dumper.name(carried.var) + " from " + initial + final);
  }
  dumper.write(nest.loop);
  return "nest " + nest.name + "\n" + dumper.finish();
}

std::string dump(const Variant& variant) {
  Dumper dumper;
  dumper.line("when " + dumper.text(variant.condition));
  for (const Kernel& kernel : variant.kernels) {
    const std::string groups = dumper.list(kernel.groups);
    dumper.section("kernel " + kernel.name + " groups" + groups + " threads" + dumper.list(kernel.threads),
                   kernel.body);
  }
  return "variant " + variant.name + "\n" + dumper.finish();
}

}  // namespace loft::ir
