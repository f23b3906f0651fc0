// The `__atomic` built-ins, which `std::atomic_ref` and `std::atomic` inline to. Iterations have no order, so
// every memory order is relaxed.
#include <array>
#include <utility>

#include "frontend/lower/lowerer.hpp"
#include "frontend/types.hpp"
#include "ir/build.hpp"

namespace loft::frontend {

using namespace clang;
using Kind = ir::Atomic::Kind;

namespace {

struct Update {
  StringRef name;
  Kind kind;
  ir::Op op;
};
constexpr std::array updates{
    Update{"add", Kind::Add, ir::Op::Add},    Update{"sub", Kind::Add, ir::Op::Sub},
    Update{"and", Kind::And, ir::Op::BitAnd}, Update{"or", Kind::Or, ir::Op::BitOr},
    Update{"xor", Kind::Xor, ir::Op::BitXor}, Update{"min", Kind::Min, ir::Op::Min},
    Update{"max", Kind::Max, ir::Op::Max},
};

/// For `fetch_add` and `add_fetch` alike.
const Update* find_update(StringRef name) {
  for (const Update& update : updates) {
    if (name == "fetch_" + update.name.str() || name == update.name.str() + "_fetch") return &update;
  }
  return nullptr;
}

}  // namespace

ir::Expr Lowerer::update_atomically(const Pointer& at, ir::Scalar type, const ir::Atomic& operation) {
  const Value old = memory_.dispatch(at, [&](const Target& target) -> Value {
    auto* region = dynamic_cast<HostRegion*>(target.region);
    if (!region) context_.refuse("an atomic operation on an iteration's own variable; use a plain one");
    ir::Atomic complete = operation;
    complete.previous = ir::temporary(type, "old");
    code_.emit(ir::Declare{complete.previous, nullptr});
    region->update_atomically(target, type, complete);
    return ir::ref(complete.previous);
  });
  return old.index() == 0 ? ir::integer(type, 0) : std::get<ir::Expr>(old);
}

Value Lowerer::update_atomically(StringRef name, const Pointer& at, const ir::Expr& operand) {
  const Update* update = find_update(name);
  if (!update) context_.refuse("atomic operation '" + name.str() + "' cannot be used in a parallel loop");
  const ir::Expr value = update->op == ir::Op::Sub ? ir::unary(ir::Op::Neg, operand) : operand;
  const ir::Expr old = update_atomically(at, value->type.scalar, {.kind = update->kind, .value = value});
  return name.starts_with("fetch") ? old : ir::binary(update->op, old, operand);
}

Value Lowerer::atomic(const AtomicExpr& source) {
  StringRef name = source.getOpAsString();
  const QualType type = source.getValueType().getUnqualifiedType();
  const std::optional<ir::Scalar> element = scalar_of(context_, type);
  if (!element) context_.refuse("only numbers can be atomic in a parallel loop");
  // The generic built-ins pass values by address.
  const bool by_address = name.consume_front("__atomic_") && !name.consume_back("_n");
  name.consume_front("__c11_atomic_");
  const Pointer at = pointer(source.getPtr());
  const auto place = [&](const Expr* address) { return Place{pointer(address), type}; };
  const auto value = [&](const Expr* operand) {
    return code_.share(std::get<ir::Expr>(by_address ? memory_.load(place(operand)) : rvalue(operand)));
  };
  if (name == "compare_exchange" || name.starts_with("compare_exchange_")) {
    const Place expected = place(source.getVal1());
    const ir::Expr wanted = std::get<ir::Expr>(memory_.load(expected));
    const ir::Expr old = update_atomically(
        at, *element, {.kind = Kind::CompareExchange, .value = value(source.getVal2()), .expected = wanted});
    memory_.store(expected, old);
    const ir::Scalar bits = unsigned_type(plan::size_of(*element));
    return ir::equals(reinterpret(bits, old), reinterpret(bits, wanted));
  }
  if (name != "load" && name != "store" && name != "exchange") {
    return update_atomically(name, at, code_.share(ir::cast(*element, scalar(source.getVal1()))));
  }
  ir::Expr old = name == "load"
                     ? update_atomically(at, *element, {.kind = Kind::Read})
                     : update_atomically(at, *element, {.kind = Kind::Exchange, .value = value(source.getVal1())});
  if (name == "store") return {};
  if (!by_address) return old;
  memory_.store(place(name == "load" ? source.getVal1() : source.getVal2()), old);
  return {};
}

/// libstdc++ adds floats in a loop of compare-and-swap, where devices have one instruction.
std::optional<Value> Lowerer::floating_atomic(const FunctionDecl& callee, const CallExpr& source) {
  StringRef name = callee.getName();
  if (!name.consume_front("__") || !name.consume_back("_flt") || !find_update(name)) return std::nullopt;
  const Pointer at = pointer(source.getArg(0));
  return update_atomically(name, at, code_.share(scalar(source.getArg(1))));
}

}  // namespace loft::frontend
