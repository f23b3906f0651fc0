#include "fill.hpp"

void run() {
  int a[100];
  fill(a);
  printf("last %d line 11\n", a[99]);
}
