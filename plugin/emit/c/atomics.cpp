// Atomic updates: the target's own instruction where there is one, and otherwise a compare-and-swap loop on the
// word that holds the element.
#include <array>
#include <stdexcept>

#include "emit/c/expressions.hpp"
#include "emit/maths.hpp"
#include "emit/types.hpp"
#include "ir/build.hpp"

namespace loft::emit::c {

using namespace ir;
using Kind = Atomic::Kind;
using plan::Target;

namespace {

struct Spelling {
  const char *word, *cuda, *opencl, *c;
};

// In the order of `Atomic::Kind`.
constexpr auto spellings = std::to_array<Spelling>({
    {"add", "atomicAdd", "add", "__atomic_fetch_add"},
    {"mul", nullptr, nullptr, nullptr},
    {"min", "atomicMin", "min", nullptr},
    {"max", "atomicMax", "max", nullptr},
    {"and", "atomicAnd", "and", "__atomic_fetch_and"},
    {"or", "atomicOr", "or", "__atomic_fetch_or"},
    {"xor", "atomicXor", "xor", "__atomic_fetch_xor"},
    {"exchange", "atomicExch", "xchg", "__atomic_exchange_n"},
    {"compare_exchange", "atomicCAS", "cmpxchg", "__sync_val_compare_and_swap"},
    {"read", nullptr, nullptr, nullptr},
});

/// A call of the target's own function, or nothing if it has none for this kind and type.
std::string instruction(Unit& unit, Kind kind, Scalar type, const std::string& address, const std::string& operands) {
  const Spelling& spelling = spellings.at(std::size_t(kind));
  const std::string arguments = "(" + address + ", " + operands;
  const bool wide = size_of(type) == 8;
  if (unit.is(Target::Cuda) && kind == Kind::Add && type == Scalar::F64) return spelling.cuda + arguments + ")";
  if (!is_integer(type)) return "";
  if (unit.is(Target::C)) {
    if (spelling.c == nullptr) return "";
    return spelling.c + arguments + (kind == Kind::CompareExchange ? ")" : ", __ATOMIC_RELAXED)");
  }
  if (size_of(type) < 4 || spelling.cuda == nullptr) return "";
  if (unit.is(Target::Cuda)) return spelling.cuda + arguments + ")";
  if (wide) unit.extensions.insert("cl_khr_int64_base_atomics");
  if (wide && kind >= Kind::Min && kind <= Kind::Xor) unit.extensions.insert("cl_khr_int64_extended_atomics");
  return (wide ? "atom_" : "atomic_") + (spelling.opencl + arguments) + ")";
}

/// Defines the helper for one kind of update of one type in one address space.
class Emulation {
 public:
  Emulation(Unit& unit, const Atomic& atomic)
      : unit_(unit),
        kind_(atomic.kind),
        type_(atomic.array->element),
        bits_(unsigned_like(type_)),
        word_(size_of(type_) < 4 && !unit.is(Target::C) ? Scalar::U32 : bits_),
        shared_(atomic.array->space == Space::Shared),
        space_(unit.space_of(*atomic.array)) {}

  std::string define() {
    const std::string type = unit_.type(storage_of(type_));
    const std::string name = "loft_atomic_" + std::string(spellings.at(std::size_t(kind_)).word) + "_" +
                             short_name(type_) + (shared_ ? "_shared" : "");
    std::string parameters = space_ + type + "* address";
    if (kind_ == Kind::CompareExchange) parameters += ", " + type + " expected";
    if (kind_ != Kind::Read) parameters += ", " + type + " value";
    return unit_.helper(type, name, parameters, shortcut() + locate() + (kind_ == Kind::Read ? read() : loop()));
  }

 private:
  Expr named(const char* name, Scalar type) {
    const Var var = variables_.emplace_back(variable(name, type));
    unit_.names.alias(var.get(), name);
    return ref(var);
  }

  /// NVIDIA's float addition flushes denormals in global memory, but none can matter beside a value this large.
  std::string shortcut() const {
    if (kind_ != Kind::Add || !is_float(type_) || type_ == Scalar::F16 || unit_.is(Target::C)) return "";
    if (unit_.is(Target::Cuda)) {
      return "  // The instruction flushes denormals, which only a tiny value can meet.\n"
             "  if (!(fabsf(value) < 1e-30f)) return atomicAdd(address, value);\n";
    }
    if (shared_) return "";
    const char* pattern = R"(#ifdef cl_nv_pragma_unroll  // NVIDIA has an instruction, which may flush denormals
  if (!(fabs(value) < 1e-30f)) {
    asm volatile("atom.global.add.f$n %0, [%1], %0;" : "+$r"(value) : "l"(address) : "memory");
    return value;
  }
#endif
)";
    return fill(pattern, {{'n', std::to_string(bits_of(type_))}, {'r', type_ == Scalar::F64 ? "d" : "f"}});
  }

  std::string locate() {
    const char* pattern = word_ == bits_ ? "  $S$W* word = ($S$W*)address;\n"
                                         : "  const $W shift = ($W)(size_t)address % 4 * 8;\n"
                                           "  $S$W* word = ($S$W*)(($Schar*)address - shift / 8);\n";
    const std::string word = unit_.type(word_);
    const std::string first = unit_.is(Target::Cuda) ? "*(volatile " + word + "*)word"
                              : unit_.is(Target::C)  ? "__atomic_load_n(word, __ATOMIC_RELAXED)"
                                                     : instruction(unit_, Kind::Add, word_, "word", "(" + word + ")0");
    return fill(pattern, {{'S', space_}, {'W', word}}) + "  " + word + " seen = " + first + ";\n";
  }

  Expr element_in(const Expr& word) {
    return bitcast(type_, word_ == bits_ ? word : cast(bits_, binary(Op::Shr, word, named("shift", word_))));
  }

  Expr word_with(const Expr& word, const Expr& element) {
    if (word_ == bits_) return bitcast(bits_, element);
    const auto placed = [&](const Expr& value) { return binary(Op::Shl, cast(word_, value), named("shift", word_)); };
    const Expr others = binary(Op::BitAnd, word, unary(Op::BitNot, placed(integer(word_, (1 << bits_of(type_)) - 1))));
    return binary(Op::BitOr, others, placed(bitcast(bits_, element)));
  }

  std::string read() { return "  return " + text_of(unit_, element_in(named("seen", word_))) + ";"; }

  std::string loop() {
    const char* pattern = R"(  for (;;) {
    const $W before = seen;
    const $T old = $0;
    const $W after = $1;
    if (after == before) return old;
    seen = $2;
    if (seen == before) return old;
  })";
    const Expr before = named("before", word_);
    const Expr after = after_atomic(kind_, named("old", type_), named("value", type_), named("expected", type_));
    return fill(pattern, {{'W', unit_.type(word_)},
                          {'T', unit_.type(type_)},
                          {'0', text_of(unit_, element_in(before))},
                          {'1', text_of(unit_, word_with(before, after))},
                          {'2', instruction(unit_, Kind::CompareExchange, word_, "word", "before, after")}});
  }

  Unit& unit_;
  Kind kind_;
  Scalar type_, bits_, word_;
  bool shared_;
  std::string space_;
  std::vector<Var> variables_;
};

}  // namespace

std::string atomic_call(Unit& unit, const Atomic& atomic) {
  const Scalar element = atomic.array->element;
  if (element == Scalar::Index && !unit.is(Target::C)) throw std::logic_error("emit: an atomic needs a fixed width");
  // CUDA has most 64-bit instructions only for unsigned values.
  const bool ignores_sign = atomic.kind == Kind::Add || (atomic.kind >= Kind::And && atomic.kind != Kind::Read);
  const Scalar type = unit.is(Target::Cuda) && element == Scalar::I64 && ignores_sign ? Scalar::U64 : element;
  const bool may_be_volatile = atomic.array->space == Space::Scratch && !unit.is(Target::C);

  std::string address = "&" + element_of(unit, atomic.array, atomic.index);
  if (type != element || may_be_volatile) {
    address = "(" + unit.space_of(*atomic.array) + unit.type(storage_of(type)) + "*)" + address;
  }
  std::vector<std::string> operands;
  if (atomic.kind == Kind::CompareExchange) operands.push_back(exact_code_of(unit, cast(type, atomic.expected)).text);
  if (atomic.kind != Kind::Read) operands.push_back(exact_code_of(unit, cast(type, atomic.value)).text);
  std::string call = instruction(unit, atomic.kind, type, address, join(operands));
  if (!call.empty()) return call;
  operands.insert(operands.begin(), address);
  return Emulation(unit, atomic).define() + "(" + join(operands) + ")";
}

}  // namespace loft::emit::c
