#include <loft/fortran.hpp>

// Adds each element's position, so that the result shows the order in which the section was walked.
extern "C" void add_positions(const loft::descriptor* section) {
  const loft::array_view<double, 2> a(section);
  const long rows = a.extent(1), columns = a.extent(2);
  [[loft::parallel]]
  for (long j = 1; j <= columns; ++j)
    for (long i = 1; i <= rows; ++i) a(i, j) += 10 * i + j;
}
