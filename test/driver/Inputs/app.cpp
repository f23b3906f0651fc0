extern "C" int printf(const char*, ...);

#ifndef STEP
#define STEP 2
#endif

int main() {
  int a[100];
  [[loft::parallel]]
  for (int i = 0; i < 100; ++i) a[i] = STEP * i;
  printf("last %d line %d\n", a[99], __LINE__);
}
