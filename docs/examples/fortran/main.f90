program mixed
  use, intrinsic :: iso_c_binding, only: c_double
  use smooth_kernels, only: smooth => smooth_3
  implicit none

  interface
    subroutine add_positions(section) bind(C)
      import :: c_double
      real(c_double), intent(inout) :: section(:, :)
    end subroutine
  end interface

  integer, parameter :: n = 6
  real(c_double) :: u(n, n), next(n, n)
  integer :: i

  ! Rows 6, 4 and 2 of columns 2 to 5, in place.
  u = 0
  call add_positions(u(n:1:-2, 2:5))
  print '(a)', 'section'
  print '(6f7.2)', (u(i, :), i = 1, n)

  next = 0
  call smooth(next, u, i_end=n - 1, n=n)
  print '(a)', 'smoothed'
  print '(6f7.2)', (next(i, :), i = 1, n)
end program mixed
