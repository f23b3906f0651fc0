#include "residency/residency.hpp"

namespace loft::residency {

bool instrument(clang::ASTContext&, glue::Edits&, const Settings&) { return false; }

}  // namespace loft::residency
