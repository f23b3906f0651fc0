#ifndef OUTER_HPP
#define OUTER_HPP
#include "sub/loop.hpp"
constexpr int header_line = __LINE__;
#endif
