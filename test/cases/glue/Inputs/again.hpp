#pragma once
#include "sub/loop.hpp"
inline void scale_again(int* a, int n) { scale(a, n); }
