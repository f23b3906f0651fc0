#include "residency/library.hpp"

#include <llvm/ADT/StringSet.h>

#include "residency/interpreter.hpp"

namespace loft::residency {

using namespace clang;

namespace {

bool is_clock(const FunctionDecl& function) {
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  return method && function.getIdentifier() && function.getName() == "now" && in_standard_library(function) &&
         method->getParent()->getName().ends_with("_clock");
}

Term access_device(Interpreter& interpreter, const Invocation& call) {
  Trace& trace = interpreter.trace();
  const Term device = trace.terms.fresh(Origin::Device);
  trace.other_effects = true;
  if (call.slot == none) return device;
  trace.store(call.slot, {}, device);
  return call.slot;
}

}  // namespace

std::optional<Term> call_library(Interpreter& interpreter, const Invocation& call) {
  const FunctionDecl& callee = *call.callee;
  if (returns_its_argument(callee)) return call.arguments[0];
  if (is_device_access(callee)) return access_device(interpreter, call);
  if (is_clock(callee)) {
    interpreter.trace().add({.op = Op::Wait});
    return interpreter.unknown_result(call);
  }
  if (const auto result = call_mpi(interpreter, call)) return result;
  if (const auto result = call_c_library(interpreter, call)) return result;
  if (!in_standard_library(callee)) return std::nullopt;
  if (const auto result = call_vector(interpreter, call)) return result;
  if (const auto result = call_algorithm(interpreter, call)) return result;
  if (const auto result = call_nodes(interpreter, call)) return result;
  return call_text(interpreter, call);
}

bool returns_its_argument(const FunctionDecl& function) {
  if (!function.getIdentifier() || function.getNumParams() > 2) return false;
  static const llvm::StringSet<> standard{"move",      "forward",     "forward_like", "move_if_noexcept",
                                          "addressof", "__addressof", "as_const"};
  static const llvm::StringSet<> builtin{"__builtin_addressof", "__builtin_launder", "__builtin_expect",
                                         "__builtin_assume_aligned"};
  return builtin.contains(function.getName()) ||
         (function.isInStdNamespace() && function.getNumParams() == 1 && standard.contains(function.getName()));
}

bool is_device_access(const FunctionDecl& function) {
  const auto* space = dyn_cast<NamespaceDecl>(function.getDeclContext());
  return space && space->getName() == "loft" && function.getIdentifier() &&
         llvm::is_contained({"device_pointer", "device_buffer", "native_queue"}, function.getName());
}

bool is_given_device_memory(const Terms& terms, const Invocation& call) {
  return llvm::any_of(call.arguments, [&](Term argument) { return terms.is_fresh(argument, Origin::Device); });
}

bool is_device_library(const FunctionDecl& function) {
  if (!function.isExternC() || !function.getIdentifier()) return false;
  const StringRef name = function.getName();
  const auto starts = [&](StringRef prefix) { return name.starts_with(prefix); };
  const bool takes_arrays = llvm::any_of(function.parameters(), [](const ParmVarDecl* parameter) {
    const QualType pointee = parameter->getType()->getPointeeType();
    return !pointee.isNull() && (pointee->isVoidType() || (!pointee->isIncompleteType() && !pointee->isPointerType() &&
                                                           !pointee->isIntegerType()));
  });
  const bool of_runtime =
      llvm::is_contained({"cudaStreamSynchronize", "cudaDeviceSynchronize", "cudaGetLastError"}, name);
  return of_runtime || (!takes_arrays &&
                        llvm::any_of(ArrayRef<StringRef>{"cublas", "cufft", "curand", "cusolver", "cusparse"}, starts));
}

Term pointer_argument(Interpreter& interpreter, const Invocation& call, std::size_t index) {
  const bool held = call.by_reference(index) ? !call.type(index)->isArrayType() : call.type(index)->isRecordType();
  return held ? interpreter.trace().load(call.arguments[index], {}) : call.arguments[index];
}

Term pointer_result(Interpreter& interpreter, const Invocation& call, Term pointer) {
  if (call.slot == none) return pointer;
  interpreter.trace().store(call.slot, {}, pointer);
  return call.slot;
}

std::pair<Term, Term> listed(Trace& trace, Term list) {
  return {trace.peek(list, {}),
          trace.peek(trace.terms.offset(list, trace.terms.constant(8)), {Scalar::Kind::Unsigned, 8})};
}

void replace_storage(Trace& trace, Term header, Word header_bytes, Term storage, Term bytes, bool contents_die) {
  trace.access({.op = Op::Discard, .a = storage, .b = bytes, .flags = contents_die ? Node::Certain : 0U});
  trace.access({.op = Op::Write, .a = header, .b = trace.terms.constant(header_bytes), .flags = Node::Settles});
  if (!trace.is_followed(header)) return;
  for (Word offset = 0; offset < 24; offset += 8) {
    trace.poke(trace.terms.offset(header, trace.terms.constant(offset)), {}, trace.terms.fresh());
  }
}

}  // namespace loft::residency
