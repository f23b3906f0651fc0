// Takes inner loops into the domain, as far as the launch can prove them independent.
#pragma once

#include <optional>

#include "schedule/domain.hpp"

namespace loft::schedule {

struct Collapsed {
  Domain domain;
  bool repeats_loads = false;  // loads from between the loops are made at each point, which may be what fails at launch
};

/// Nothing if no inner loop can join the user's.
std::optional<Collapsed> collapse(const Domain& outer);

/// Turns `for k { ...; for j body }` into `for j { for k { ...; body } }`, and adds to the host condition what
/// makes j independent there. Nothing if there is no such j.
std::optional<ir::For> interchanged(const ir::Nest& nest, const ir::For& serial, ir::Expr& condition);

}  // namespace loft::schedule
