static void NAME(int* a, int n) {
  [[loft::parallel]] for (int i = 0; i < n; ++i) a[i] += TERM + i;
}
#undef NAME
#undef TERM