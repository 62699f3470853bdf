! NaN, infinity, signed zeros, empty arrays and empty masks, against flang -O0.
! RUN: %fresh
! RUN: flang -O0 %s -o reference && ./reference > expected.txt
! RUN: ferry -O2 %s -o portable && ./portable | diff expected.txt -
! RUN: env FERRY_CPU=baseline ./portable | diff expected.txt -
! RUN: ferry -O3 -march=native -mprefer-vector-width=512 %s -o wide
! RUN: ./wide | diff expected.txt -
program special_values
  use ieee_arithmetic
  implicit none
  integer, parameter :: sizes(*) = [0, 1, 2, 7, 33, 100, 1000, 300000]
  real :: nan, inf, specials(6)
  real, allocatable :: a(:)
  integer :: i, n, common, rare, other

  nan = ieee_value(nan, ieee_quiet_nan)
  inf = ieee_value(inf, ieee_positive_inf)
  specials = [nan, inf, -inf, 0.0, -0.0, -1.0]
  do i = 1, size(sizes)
    n = sizes(i)
    do common = 1, size(specials)
      do rare = 1, size(specials)
        do other = 1, size(specials)
          if (n > 1000 .and. other /= rare .and. other /= 4) cycle
          a = spread(specials(common), 1, n)
          if (n > 0) a(1 + n / 3) = specials(rare)
          if (n > 0) a(1 + 2 * n / 3) = specials(other)
          call show_all(a, a == a .and. a /= -1)
          if (n == 100) call show_along(reshape(a, [20, 5]))
        end do
      end do
    end do
  end do

  ! Lanes would overflow, though the running result never does.
  a = [(merge(1, -1, mod(i, 2) == 0) * 2.0**127, i = 1, 1000)]
  call show([sum(a)])
  a = [(merge(2.0**100, 2.0**(-100), mod(i, 2) == 0), i = 1, 1000)]
  call show([product(a)])
contains
  subroutine show(x)
    real, intent(in) :: x(:)
    print '(*(z9))', merge(-1, transfer(x, [0]), x /= x)
  end subroutine

  subroutine show_all(a, m)
    real, intent(in) :: a(:)
    logical, intent(in) :: m(:)
    call show([sum(a), product(a), maxval(a), minval(a), dot_product(a, a), &
               sum(a, m), product(a, m), maxval(a, m), minval(a, m), &
               sum(a, .false.), maxval(a, .false.), minval(a(::2)), &
               real(maxval(dble(a))), real(minval(dble(a), .not. m))])
  end subroutine

  subroutine show_along(a)
    real, intent(in) :: a(:, :)
    call show([maxval(a, 1), maxval(a, 2), minval(a, 2, a > -inf), sum(a, 2), &
               product(a, 1), product(a, 2), maxval(a(:, :0), 2), matmul(a, a(1, :)), &
               matmul(transpose(a), a)])
  end subroutine
end program
