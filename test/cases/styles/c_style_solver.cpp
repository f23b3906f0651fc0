// C habits: variables declared at the top, rows from malloc, walking pointers, and macros with statements in them.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP_TO_ONE(x) \
  do {                  \
    if ((x) > 1.0) {    \
      (x) = 1.0;        \
    }                   \
  } while (0)

static double** new_matrix(int rows, int columns) {
  double** m = (double**)malloc(rows * sizeof(double*));
  for (int i = 0; i < rows; i++) m[i] = (double*)calloc(columns, sizeof(double));
  return m;
}

int main(void) {
  int i, j, sweep, rows = 61, columns = 47;
  double value, change = 0, total = 0;
  double **a = new_matrix(rows, columns), **b = new_matrix(rows, columns), **spare;
  float* samples = (float*)malloc(rows * 4 * sizeof(float));
  float* p;
  for (i = 0; i < rows; i++) a[i][0] = b[i][0] = 3.0 * i / rows;

  for (sweep = 0; sweep < 9; sweep++) {
    change = 0;
    [[loft::parallel]]
    for (i = 1; i < rows - 1; i++) {
      for (j = 1; j < columns - 1; j++) {
        value = 0.25 * (a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1]);
        CLAMP_TO_ONE(value);
        b[i][j] = value;
        change = LARGER(change, fabs(value - a[i][j]));
      }
    }
    spare = a, a = b, b = spare;
  }
  printf("counters %d %d\nchange %.9g\n", i, j, change);

  [[loft::parallel]]
  for (p = samples; p < samples + rows * 4; p += 4) {
    float corner[4];
    memset(corner, 0, sizeof corner);
    corner[(p - samples) / 4 % 4] = (float)a[(p - samples) / 4][2];
    memcpy(p, corner, sizeof corner);
  }
  for (i = 0; i < rows * 4; i++) total += (i + 1) * samples[i];
  printf("samples %.9g\n", total);
  for (i = 0; i < rows; i++) free(a[i]), free(b[i]);
  free(a), free(b), free(samples);
}
