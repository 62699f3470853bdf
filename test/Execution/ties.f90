! Ties follow the order of the expression's elements, not that of memory.
! RUN: %fresh && %each-cpu %s
program ties
  implicit none
  real, allocatable :: a(:, :)
  allocate (a(40, 50), source=-1.0)
  a(30, 2) = 0.0
  a(2, 30) = -0.0
  if (any(maxloc(transpose(a)) /= [30, 2])) error stop 'maxloc'
  if (any(findloc(transpose(a), 0.0, kind=8) /= [30, 2])) error stop 'findloc'
  if (sign(1.0, maxval(transpose(a))) /= -1) error stop 'maxval'
end program
