#pragma once
#if __has_include("factor.hpp")
#include "factor.hpp"
#endif
inline void scale(int* a, int n) {
  [[loft::parallel]] for (int i = 0; i < n; ++i) a[i] *= factor;
}
