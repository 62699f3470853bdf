! A forall or an assignment reads old values, also if one index is independent.
! RUN: %fresh && ferry -O2 %s -o program && ./program
program reads_first
  implicit none
  call check(40, 30)
contains
  subroutine check(m, n)
    integer, intent(in) :: m, n
    integer :: a(m, n), i, j
    a = 5
    forall (j=1:n, i=1:m) a(i, j) = a(1, j) - 1
    if (any(a /= 4)) error stop 1
    a = a([(1, i=1, m)], :) - 1
    if (any(a /= 3)) error stop 2
  end subroutine
end program
