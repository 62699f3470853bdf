! What a where or an if excludes raises no flag and does not trap.
! RUN: %fresh && %each-cpu %s
program where_flags
  use ieee_arithmetic
  implicit none
  real, allocatable :: a(:), b(:)
  integer, allocatable :: k(:)
  logical :: raised(size(ieee_usual))
  integer :: i, n
  do n = 3, 300003, 30000
    k = [(mod(i, 3) - 1, i=1, n)]
    a = k
    b = a
    call ieee_set_flag(ieee_all, .false.)
    where (a /= 0)
      b = 1 / a
      where (1 / a > 0) b = log(a)
      k = 6 / k
    elsewhere (k == 0)
      b = sqrt(a)
    end where
    a = reciprocal(a)
    call ieee_get_flag(ieee_usual, raised)
    if (any(raised)) error stop 'a flag was raised'
    if (any(k(:3) /= [0, 6, -6]) .or. any(b(:3) /= [0, 0, -1]) .or. any(a(:3) /= [7, 1, -1])) error stop
  end do
contains
  elemental real function reciprocal(x)
    real, intent(in) :: x
    reciprocal = 7
    if (x /= 0) reciprocal = 1 / x
  end function
end program
