// What the parts of the Fortran printer share: the names in scope, and the helpers that the module needs so far.
#pragma once

#include <set>
#include <string>

#include "emit/fortran/lines.hpp"
#include "emit/names.hpp"
#include "emit/types.hpp"

namespace loft::emit::fortran {

struct Unit {
  explicit Unit(const Style& chosen) : style(chosen), interfaces(chosen, 2), helpers(chosen, 1) {}

  /// Defines the helper that `call` names for its operands' type, if that is still to do, and returns its name.
  std::string helper_for(const ir::Node& call);
  /// `4` or `0:3`, as the style's lower bound asks.
  std::string dimension(std::int64_t extent) const {
    return style.fortran_lower_bound == 1 ? std::to_string(extent) : "0:" + std::to_string(extent - 1);
  }

  const Style& style;
  Names names{plan::Target::Fortran};
  Lines interfaces, helpers;
  std::set<std::string> defined;
  bool needs_wide_kind = false;
};

inline std::string type_of(ir::Type type) { return type_name(plan::Target::Fortran, type); }

}  // namespace loft::emit::fortran
