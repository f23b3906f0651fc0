// The key of the running instantiation of a template, to compare with the translator's predictions.
#pragma once

#include <string>

#include "loft/detail/site.hpp"

namespace loft::glue {

std::string text_of(Describer describer);

}  // namespace loft::glue
