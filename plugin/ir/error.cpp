// Compiles the IR header alone.
#include "ir/error.hpp"
