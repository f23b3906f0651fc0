#include "emit/c/unit.hpp"

#include <algorithm>

#include "emit/types.hpp"

namespace loft::emit::c {

using ir::Scalar;
using plan::Target;

namespace {

void define_index(Unit& unit, const std::string& name) {
  const std::string wide = "typedef " + unit.type(Scalar::I64) + " " + name + ";";
  unit.define(name, unit.narrow ? "#if LOFT_NARROW\ntypedef int " + name + ";\n#else\n" + wide + "\n#endif" : wide);
}

void define_vector(Unit& unit, ir::Type type, const std::string& name) {
  const char* pattern = unit.is(Target::C) ? "typedef $E $T __attribute__((vector_size($b), aligned($e), may_alias));"
                                           : "struct __align__($a) $T {\n  $E s[$n];\n};";
  unit.define(name, fill(pattern, {{'T', name},
                                   {'E', unit.type(storage_of(type.scalar))},
                                   {'n', std::to_string(type.lanes)},
                                   {'b', std::to_string(bytes_of(type))},
                                   {'e', std::to_string(size_of(type.scalar))},
                                   {'a', std::to_string(std::min(bytes_of(type), 16))}}));
}

}  // namespace

std::string Unit::type(ir::Type type) {
  if (type.scalar == Scalar::F64 && is(Target::OpenCl)) extensions.insert("cl_khr_fp64");
  std::string name = type_name(dialect.target, type);
  if (!name.starts_with("loft_") || defined.contains(name)) return name;
  if (type.lanes == 1) {
    define_index(*this, name);
  } else {
    define_vector(*this, type, name);
  }
  return name;
}

std::string Unit::space_of(const ir::Array& array) const {
  if (array.space == ir::Space::Private) return "";
  if (array.space == ir::Space::Table) return is(Target::OpenCl) ? "__constant " : "";
  return std::string(array.space == ir::Space::Shared ? dialect.local : dialect.global);
}

void Unit::define(const std::string& name, std::string_view text) {
  if (!defined.insert(name).second) return;
  helpers.lines(text);
  helpers.gap();
}

std::string Unit::helper(const std::string& result, const std::string& name, const std::string& parameters,
                         std::string_view body) {
  const std::string head = result + " " + name + "(" + parameters + ")";
  define(head, std::string(dialect.function) + head + " {\n" + std::string(body) + "\n}");
  return name;
}

}  // namespace loft::emit::c
