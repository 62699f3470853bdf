! Workers follow the caller's rounding and halting modes and return their flags.
! Excluded elements, and lanes past the end of an array, raise nothing.
! RUN: %fresh && %each-cpu %s
! RUN: not --crash ./portable halt 2>&1 | FileCheck %s --allow-empty
! CHECK-NOT: survived
program ieee
  use ieee_arithmetic
  implicit none
  integer, parameter :: sizes(*) = [5, 37, 1001, 4000001, 2000001]
  real, allocatable :: a(:), b(:, :)
  integer, allocatable :: k(:)
  real, volatile :: r
  real :: up, down
  logical :: raised(size(ieee_all))
  integer :: i, n

  do i = 1, size(sizes)
    n = sizes(i)
    a = spread(2.0, 1, n)
    k = spread(2, 1, n)
    ! The end of a large array falls to a worker.
    a(n) = 0
    k(n) = 0
    call ieee_set_flag(ieee_all, .false.)
    r = sum(1 / a, a /= 0) + sum(sqrt(a - 1), a > 0) + maxval(log(a - 1), a > 0) &
        + product(2 / a, a > 0) + sum(4 / k, k /= 0) + minval(a)
    call ieee_get_flag(ieee_all, raised)
    if (any(raised)) error stop 'a masked element raised a flag'
    r = sum(1 / a)
    call ieee_get_flag(ieee_all, raised)
    if (count(raised) /= 1) error stop 'a flag was lost'
    call ieee_set_flag(ieee_all, .false.)
    r = sum(a)
    call ieee_get_flag(ieee_all, raised)
    if (any(raised)) error stop 'a worker kept an old flag'
  end do

  b = reshape(spread(1.0, 1, 301 * 301), [301, 301])
  b(:, 301) = ieee_value(r, ieee_positive_inf)
  call ieee_set_flag(ieee_all, .false.)
  r = minval(matmul(b(:3, :), b)) + minval(matmul(b, b))
  call ieee_get_flag(ieee_all, raised)
  if (any(raised)) error stop 'padding raised a flag'
  b(:, 301) = 1
  b(301, 301) = huge(r)
  r = minval(matmul(b, b))
  call ieee_get_flag(ieee_all, raised)
  if (.not. raised(1)) error stop 'the overflow was lost'

  ! Only the last element rounds.
  a = 0
  a(n) = 1
  call ieee_set_rounding_mode(ieee_up)
  up = maxval(a / 3)
  call ieee_set_rounding_mode(ieee_down)
  down = maxval(a / 3)
  call ieee_set_rounding_mode(ieee_nearest)
  if (up /= nearest(down, 1.0)) error stop 'rounding mode'

  if (command_argument_count() > 0) then
    call ieee_set_halting_mode(ieee_divide_by_zero, .true.)
    r = sum(1 / (a - 1))
    print *, 'survived'
  end if
end program
