// Descriptors pass in both directions between each Fortran compiler and one C++ object file.
//
// RUN: g++ -std=c++17 -Wall -Wextra -Wpedantic -Werror -I %S/../../runtime/include -c %s -o %t.o
// RUN: gfortran -std=f2018 -fcheck=all %S/Inputs/descriptors.f90 %t.o -lstdc++ -o %t.gfortran
// RUN: %t.gfortran | FileCheck %s
// RUN: flang-22 %S/Inputs/descriptors.f90 %t.o -lstdc++ -o %t.flang
// RUN: %t.flang | FileCheck %s
#include <complex>
#include <iostream>
#include <loft/fortran.hpp>

template <class Action>
static void attempt(Action action) {
  try {
    action();
  } catch (const loft::error& error) {
    std::cout << "error: " << error.what() << '\n';
  }
}

template <class T, int Rank>
static void show_first(const loft::descriptor* array) {
  attempt([&] { std::cout << "first " << *loft::array_view<const T, Rank>(array).base_address() << '\n'; });
}

extern "C" int weigh(const loft::descriptor* array);

extern "C" void take_section(const loft::descriptor* array) {
  const loft::array_view<double, 2> a(array);
  std::cout << a << "\nsize " << a.size() << " contiguous " << a.is_contiguous() << '\n';
  if (a.size() != 0) std::cout << "corners " << a(1, 1) << ' ' << a(a.extent(1), a.extent(2)) << '\n';
  const loft::descriptor again = loft::array_view<const double, 2>(a).to_descriptor();
  std::cout << "same " << (again == *array) << " weight " << weigh(&again) << '\n';
}
// CHECK: real(8) (1:3, 1:2) at 0x{{.*}}, strides (-16, 96) bytes
// CHECK-NEXT: size 6 contiguous 0
// CHECK-NEXT: corners 6 14
// CHECK-NEXT: same 1 weight 60
// CHECK-NEXT: real(8) (1:0, 1:4)
// CHECK-NEXT: size 0 contiguous 1
// CHECK-NEXT: same 1 weight 0

extern "C" void take_allocatable(loft::descriptor* array) {
  std::cout << *array << '\n';
  attempt([&] {
    const loft::array_view<int, 1> a(array);
    std::cout << "a(-2) " << a(-2) << '\n';
    show_first<float, 1>(array);
    show_first<int, 2>(array);
    attempt([&] { a.extent(2); });
    attempt([&] { array->nullify(); });
    loft::descriptor copy = *array;
    copy.version = 7;
    copy.validate();
  });
}
// CHECK-NEXT: integer(4), allocatable of rank 1, null
// CHECK-NEXT: error: {{.*}}unallocated
// CHECK-NEXT: integer(4), allocatable (-2:2)
// CHECK-NEXT: a(-2) 10
// CHECK-NEXT: error: {{.*}}wrong element type: the array holds integer(4) of 4 bytes, not real(4) of 4 bytes
// CHECK-NEXT: error: {{.*}}wrong rank: the array has rank 1, not 2
// CHECK-NEXT: error: {{.*}}dim 2 is outside 1 to 1
// CHECK-NEXT: error: {{.*}}an allocatable array owns its memory
// CHECK-NEXT: error: {{.*}}unknown descriptor version 7

extern "C" void take_others(const loft::descriptor* members, const loft::descriptor* flags,
                            const loft::descriptor* deep) {
  std::cout << loft::array_view<std::complex<double>, 1>(members)(2) << '\n';
  show_first<bool, 1>(flags);
  std::cout << loft::array_view<short, 15>(deep)(2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2) << '\n';
}
// CHECK-NEXT: (3,4)
// CHECK-NEXT: first 1
// CHECK-NEXT: 4

extern "C" void toggle(loft::descriptor* pointer) {
  static float memory[] = {1, 2, 3, 4, 5};
  if (pointer->has_data()) return pointer->nullify();
  pointer->point_at(loft::array_view<float, 1>(memory + 4, {-1}, {3}, {-8}));
}

extern "C" void report(int value) { std::cout << "fortran " << value << std::endl; }
// CHECK-NEXT: fortran -1
// CHECK-NEXT: fortran 531
// CHECK-NEXT: fortran 0
