! Everyday array intrinsics. Prints, for each: its time in microseconds, its
! result and the expression.
module work
  implicit none
  integer, parameter :: n = 500
  real, allocatable :: a(:, :), b(:, :), c(:, :), v(:)
  integer, allocatable :: i(:, :), j(:, :), k(:, :)
  character(*), parameter :: names(*) = [character(24) :: &
    'sum(a)', 'maxval(abs(a - b))', 'sum(a * b, mask=a > 0)', 'sum(a, dim=2)', &
    'transpose(a)', 'matmul(a, b), real', 'matmul(i, j), integer']
contains
  real function compute(which)
    integer, intent(in) :: which
    select case (which)
    case (1)
      compute = sum(a)
    case (2)
      compute = maxval(abs(a - b))
    case (3)
      compute = sum(a * b, mask=a > 0)
    case (4)
      v(:) = sum(a, dim=2)
      compute = v(7)
    case (5)
      c(:, :) = transpose(a)
      compute = c(7, 9)
    case (6)
      c(:, :) = matmul(a, b)
      compute = c(7, 9)
    case default
      k(:, :) = matmul(i, j)
      compute = k(7, 9)
    end select
  end function
end module

program demo
  use work
  implicit none
  integer(8) :: start, now, rate, calls
  integer :: which, x, y
  real, volatile :: answer

  allocate (c(n, n), k(n, n), v(n))
  i = reshape([((mod(x * x + 3 * y, 11) - 5, x=1, n), y=1, n)], [n, n])
  j = reshape([((mod(x * y + x / 7, 7) - 3, x=1, n), y=1, n)], [n, n])
  a = i
  b = j
  do which = 1, size(names)
    call system_clock(start, rate)
    do calls = 1, huge(1)
      answer = compute(which)
      call system_clock(now)
      if (now - start > rate / 4) exit
    end do
    print '(f12.1, f12.1, 1x, a)', 1d6 * (now - start) / rate / calls, answer, trim(names(which))
  end do
end program
