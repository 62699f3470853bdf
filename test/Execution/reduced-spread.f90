! A reduction of a spread has a loop that no array in memory spans.
! RUN: %fresh && ferry -O2 %s -o program && ./program
program reduced_spread
  implicit none
  call check([3, -1, 4, 1, -5], 7)
  call check([2, 2], 0)
contains
  subroutine check(v, n)
    integer, intent(in) :: v(:), n
    if (any(sum(spread(v, 1, n) + 1, dim=1) /= n*(v + 1))) error stop 1
    if (any(sum(2*spread(v, 2, n), dim=1) /= 2*sum(v))) error stop 2
    if (count(spread(v, 1, n) > 0) /= n*count(v > 0)) error stop 3
    if (all(spread(v, 2, n) == 3) .neqv. n == 0) error stop 4
  end subroutine
end program
