#pragma once

inline void fill(int* a) {
  [[loft::parallel]] for (int i = 0; i < 100; ++i)
    a[i] = 2 * i;
}
