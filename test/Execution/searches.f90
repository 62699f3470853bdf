! A search finds the first hit wherever it lies, and stops there.
! RUN: %fresh && %each-cpu %s
program searches
  implicit none
  integer, parameter :: m = 2003, n = 2999
  integer, parameter :: places(*) = [1, 2, 31, 33, 4096, 4097, 70001, 3000000, m * n - 1, m * n]
  integer, allocatable, target :: v(:)
  integer, pointer :: a(:, :)
  integer :: i, at
  allocate (v(m * n), source=1)
  a(1:m, 1:n) => v
  do i = 1, size(places)
    at = places(i)
    v(at::1013) = 2
    if (findloc(v, 2, 1) /= at .or. maxloc(v, 1) /= at) error stop 'first'
    if (findloc(v, 2, 1, back=.true.) /= at + (m * n - at) / 1013 * 1013) error stop 'last'
    if (any(findloc(a, 2) /= [1 + mod(at - 1, m), 1 + (at - 1) / m])) error stop 'subscripts'
    if (.not. any(v > 1) .or. all(v == 1) .or. any(v(:at - 1) > 1)) error stop 'any'
    v = 1
  end do
  ! Going on to the end would divide by zero.
  v(5) = 2
  v(m * n) = 0
  if (.not. any(2 / v == 1) .or. all(2 / v == 2)) error stop 'early'
end program
