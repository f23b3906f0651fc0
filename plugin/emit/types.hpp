// The one table of how each target spells each type. docs/targets.md shows it, and a test keeps the two equal.
#pragma once

#include <string>

#include "ir/ir.hpp"

namespace loft::emit {

/// The type of a variable. A Fortran vector is an array of its lanes, so this gives the lanes' type.
std::string type_name(plan::Target target, ir::Type type);
/// The type that holds a value in memory and as a kernel's argument.
ir::Scalar storage_of(ir::Scalar type);
/// The `iso_c_binding` kind.
std::string fortran_kind(ir::Scalar type);
/// One word for a type, as in `uchar` or `float4`, to build the names of helpers from.
std::string short_name(ir::Type type);
/// Whether CUDA has this vector type with the layout of OpenCL's, and no larger than one access.
bool is_cuda_builtin(ir::Type type);

inline int bytes_of(ir::Type type) { return plan::size_of(type.scalar) * type.lanes; }
inline int bits_of(ir::Scalar type) { return 8 * plan::size_of(type); }
inline ir::Scalar unsigned_like(ir::Scalar type) { return plan::integer_type(plan::size_of(type), false); }
inline ir::Scalar signed_like(ir::Scalar type) { return plan::integer_type(plan::size_of(type), true); }
/// Whether converting between these integer or boolean types leaves every value as it is, at either width of `Index`.
bool keeps_value(ir::Scalar from, ir::Scalar to);

}  // namespace loft::emit
