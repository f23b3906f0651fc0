// The effects of functions of the C and C++ libraries, MPI and Loft's own that cannot, or should not, be followed into
// their bodies. A function that is in no table here and has no visible body synchronises.
#pragma once

#include <optional>

#include <clang/AST/DeclCXX.h>

#include "residency/trace.hpp"

namespace loft::residency {

class Interpreter;
struct Invocation;

/// Records the effects and returns the result, if the callee is known.
std::optional<Term> call_library(Interpreter& interpreter, const Invocation& call);

/// `std::move` and the like, for which Clang makes no body.
bool returns_its_argument(const clang::FunctionDecl& function);
/// A function of <loft/device.hpp>.
bool is_device_access(const clang::FunctionDecl& function);
bool is_given_device_memory(const Terms& terms, const Invocation& call);
/// A function of cuBLAS, cuFFT, cuRAND or the like. Its arrays are on the device, unless it is given the host's.
bool is_device_library(const clang::FunctionDecl& function);

// The parts of `call_library`, each in the file of its name.
std::optional<Term> call_c_library(Interpreter& interpreter, const Invocation& call);
std::optional<Term> call_mpi(Interpreter& interpreter, const Invocation& call);
std::optional<Term> call_algorithm(Interpreter& interpreter, const Invocation& call);
std::optional<Term> call_vector(Interpreter& interpreter, const Invocation& call);
std::optional<Term> call_nodes(Interpreter& interpreter, const Invocation& call);
std::optional<Term> call_text(Interpreter& interpreter, const Invocation& call);

/// For a function that is followed. It can only hand them to `vprintf` or the like, since `va_arg` synchronises.
void print_variadic_arguments(Interpreter& interpreter, const Invocation& call);
/// An MPI function that takes a buffer or waits for one.
bool is_communication(const clang::FunctionDecl& function);
/// A member of a standard string, stream or exception.
bool is_text_class(const clang::ASTContext& context, const clang::CXXMethodDecl* method);
/// A standard map, set or list of scalars.
bool has_scalar_nodes(const clang::ASTContext& context, clang::QualType type);
/// Whether its destructor has a model.
bool is_modelled_class(const clang::ASTContext& context, clang::QualType type);

/// The pointer that an argument is or, as an iterator, holds.
Term pointer_argument(Interpreter& interpreter, const Invocation& call, std::size_t index);
/// Returns `pointer` as the call's result, which may be an iterator.
Term pointer_result(Interpreter& interpreter, const Invocation& call, Term pointer);
/// The first element of a std::initializer_list, and their number.
std::pair<Term, Term> listed(Trace& trace, Term list);
/// Sets each `element` in the range to what is at `value`, an object of type `type`.
void fill(Interpreter& interpreter, Term first, Term bytes, clang::QualType element, Term value, clang::QualType type);
/// Reads an object and all that it owns. Returns false unless it is made of scalars, strings and vectors.
bool read_deeply(Interpreter& interpreter, Term address, clang::QualType type);
/// A vector or string gives up its storage, of `bytes` from `storage`, for some that the device has never seen.
void replace_storage(Trace& trace, Term header, Word header_bytes, Term storage, Term bytes, bool contents_die);
/// The string may be changed in any way.
void release_string(Trace& trace, Term string);
void copy_vector_again(Trace& trace, Term to, Term from);

}  // namespace loft::residency
