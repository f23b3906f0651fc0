function weigh(a) bind(C)
  use iso_c_binding
  implicit none
  real(c_double), intent(in) :: a(:, :)
  integer(c_int) :: weigh
  weigh = nint(sum(a))
end function

program descriptors
  use iso_c_binding
  implicit none
  interface
    subroutine take_section(a) bind(C)
      import
      real(c_double) :: a(:, :)
    end subroutine
    subroutine take_allocatable(a) bind(C)
      import
      integer(c_int), allocatable :: a(:)
    end subroutine
    subroutine take_others(members, flags, deep) bind(C)
      import
      complex(c_double_complex), pointer :: members(:)
      logical(c_bool) :: flags(:)
      integer(c_short) :: deep(..)
    end subroutine
    subroutine toggle(p) bind(C)
      import
      real(c_float), pointer :: p(:)
    end subroutine
    subroutine report(n) bind(C)
      import
      integer(c_int), value :: n
    end subroutine
  end interface
  type :: wave
    real(c_double) :: weight
    complex(c_double_complex) :: amplitude
  end type
  type(wave), target :: waves(2) = [wave(0, (1, 2)), wave(0, (3, 4))]
  complex(c_double_complex), pointer :: members(:)
  real(c_double) :: grid(0:5, 4)
  integer(c_int), allocatable :: counts(:)
  logical(c_bool) :: flags(1) = .true.
  integer(c_short) :: deep(2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2)
  real(c_float), pointer :: p(:) => null()
  integer :: i

  grid = reshape([(i, i = 1, 24)], shape(grid))
  call take_section(grid(5:0:-2, 1:3:2))
  i = 1
  call take_section(grid(3:i, :))

  call take_allocatable(counts)
  allocate (counts(-2:2), source=10)
  call take_allocatable(counts)

  members => waves%amplitude
  deep = reshape([integer(c_short) :: 1, 2, 3, 4], shape(deep))
  call take_others(members, flags, deep)

  call toggle(p)
  call report(lbound(p, 1))
  call report(nint(100 * p(-1) + 10 * p(0) + p(1)))
  call toggle(p)
  call report(merge(1, 0, associated(p)))
end program
