#include <unordered_set>

#include "analysis/facts.hpp"
#include "emit/fortran/forms.hpp"
#include "emit/fortran/lower/passes.hpp"
#include "emit/maths.hpp"
#include "ir/walk.hpp"

namespace loft::emit::fortran {

using namespace ir;
using Kind = Atomic::Kind;

namespace {

bool is_extreme(const Atomic& atomic) { return atomic.kind == Kind::Min || atomic.kind == Kind::Max; }

bool openmp_has(const Atomic& atomic) {
  const Scalar type = atomic.array->element;
  if (atomic.kind == Kind::Read || atomic.kind == Kind::Exchange) return true;
  if (atomic.kind == Kind::CompareExchange || type == Scalar::F16 || type == Scalar::Bool) return false;
  return !is_extreme(atomic) || is_float(type) || is_signed(type);
}

/// OpenMP forbids the operands to mention the element, and a critical section should be short.
void hold_operands(Atomic& atomic, Block& out) {
  for (Expr* operand : {&atomic.value, &atomic.expected}) {
    const bool simple = !*operand || (*operand)->op == Op::Literal ||
                        ((*operand)->op == Op::Variable && (*operand)->var != atomic.previous);
    if (!simple) *operand = hold(out, *operand, "operand");
  }
  if (!atomic.previous || !uses(atomic.index, atomic.previous)) return;
  atomic.index = substitute(atomic.index, {{atomic.previous, hold(out, ref(atomic.previous))}});
}

Stmt locked(const Atomic& atomic) {
  Block body;
  const Expr old = hold(body, load(atomic.array, atomic.index), "old");
  if (atomic.kind != Kind::Read) {
    body.emplace_back(Store{atomic.array, atomic.index, after_atomic(atomic.kind, old, atomic.value, atomic.expected)});
  }
  if (atomic.previous) body.emplace_back(Assign{atomic.previous, old});
  return critical(std::move(body));
}

/// What Fortran's `min` and `max` make of a NaN is up to the compiler, so they never see one.
void update_if_better(const Atomic& atomic, Block& out) {
  const Var seen = atomic.previous ? atomic.previous : temporary(atomic.array->element, "seen");
  if (!atomic.previous) out.emplace_back(Declare{seen});
  out.emplace_back(Atomic{.kind = Kind::Read, .array = atomic.array, .index = atomic.index, .previous = seen});
  const bool lower = atomic.kind == Kind::Min;
  out.emplace_back(If{lower ? less(atomic.value, ref(seen)) : less(ref(seen), atomic.value), {atomic}});
}

}  // namespace

void lower_atomics(Block& body) {
  // A critical section does not exclude an atomic, so each piece of memory gets one or the other.
  std::unordered_set<const void*> needs_lock;
  for_each_stmt(body, [&](const Stmt& stmt) {
    const auto* atomic = stmt.as<Atomic>();
    if (atomic && !openmp_has(*atomic)) needs_lock.insert(analysis::storage_of(atomic->array));
  });
  expand_each(body, [&](Stmt& stmt, Block& out) {
    Atomic* atomic = stmt.as<Atomic>();
    if (atomic && atomic->kind == Kind::Read && !atomic->previous) return;
    if (atomic) hold_operands(*atomic, out);
    if (atomic && needs_lock.contains(analysis::storage_of(atomic->array))) {
      out.push_back(locked(*atomic));
    } else if (atomic && is_extreme(*atomic)) {
      update_if_better(*atomic, out);
    } else {
      out.push_back(std::move(stmt));
    }
  });
}

}  // namespace loft::emit::fortran
