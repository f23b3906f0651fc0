#include "emit/types.hpp"

#include <array>

namespace loft::emit {
namespace {

using ir::Scalar;

struct Row {
  const char *word, *cuda, *cuda_vector, *opencl, *c, *fortran, *kind;
};

// In the order of `Scalar`. A half is carried as its 16 bits, and Fortran's unsigned types as the signed ones.
// clang-format off
constexpr auto rows = std::to_array<Row>({
    {"bool",   "bool",               "uchar",     "bool",       "bool",     "logical", "c_bool"},
    {"char",   "signed char",        "char",      "char",       "int8_t",   "integer", "c_int8_t"},
    {"uchar",  "unsigned char",      "uchar",     "uchar",      "uint8_t",  "integer", "c_int8_t"},
    {"short",  "short",              "short",     "short",      "int16_t",  "integer", "c_int16_t"},
    {"ushort", "unsigned short",     "ushort",    "ushort",     "uint16_t", "integer", "c_int16_t"},
    {"int",    "int",                "int",       "int",        "int",      "integer", "c_int"},
    {"uint",   "unsigned",           "uint",      "uint",       "unsigned", "integer", "c_int"},
    {"long",   "long long",          "longlong",  "long",       "int64_t",  "integer", "c_int64_t"},
    {"ulong",  "unsigned long long", "ulonglong", "ulong",      "uint64_t", "integer", "c_int64_t"},
    {"index",  "loft_index",         "longlong",  "loft_index", "int64_t",  "integer", "c_int64_t"},
    {"half",   "unsigned short",     "ushort",    "ushort",     "uint16_t", "integer", "c_int16_t"},
    {"float",  "float",              "float",     "float",      "float",    "real",    "c_float"},
    {"double", "double",             "double",    "double",     "double",   "real",    "c_double"},
});
// clang-format on
static_assert(rows.size() == std::size_t(Scalar::F64) + 1);

const Row& row_of(Scalar type) { return rows.at(std::size_t(type)); }

std::string vector_name(plan::Target target, ir::Type type) {
  const Row& row = row_of(type.scalar == Scalar::Index ? Scalar::I64 : storage_of(type.scalar));
  const std::string lanes = std::to_string(type.lanes);
  if (target == plan::Target::OpenCl) return row.opencl + lanes;
  if (target == plan::Target::Cuda && is_cuda_builtin(type)) return row.cuda_vector + lanes;
  return "loft_" + short_name(type);
}

}  // namespace

std::string type_name(plan::Target target, ir::Type type) {
  const Row& row = row_of(type.scalar);
  if (target == plan::Target::Fortran) return std::string(row.fortran) + "(" + row.kind + ")";
  if (type.lanes > 1) return vector_name(target, type);
  return target == plan::Target::Cuda ? row.cuda : target == plan::Target::OpenCl ? row.opencl : row.c;
}

Scalar storage_of(Scalar type) { return type == Scalar::Bool ? Scalar::U8 : type; }

std::string fortran_kind(Scalar type) { return row_of(type).kind; }

std::string short_name(ir::Type type) {
  return row_of(type.scalar).word + (type.lanes > 1 ? std::to_string(type.lanes) : "");
}

bool is_cuda_builtin(ir::Type type) { return type.lanes <= 4 && bytes_of(type) <= 16; }

bool keeps_value(Scalar from, Scalar to) {
  if (is_float(from) || !is_integer(to)) return false;
  if (from == to || from == Scalar::Bool) return true;
  const int room = to == Scalar::Index ? 4 : size_of(to);
  if (is_signed(from) == is_signed(to)) return size_of(from) <= room;
  return is_signed(to) && size_of(from) < room;
}

}  // namespace loft::emit
