! Shifts and reshapes that are not kernels are right at any bounds, sign and place.
! RUN: %fresh && ferry -O2 %s -o program && ./program
program shifts
  implicit none
  integer :: n
  do n = 1, 41, 5
    call check(n, 1 - n/3)
  end do
contains
  subroutine check(n, k)
    integer, intent(in) :: n, k
    integer, pointer :: p(:), q(:, :)
    integer :: i, j, index(n), r(n), old(n), amounts(n), t(n, n)
    allocate (p(0:n - 1), q(-3:n - 4, 0:n - 1))
    old = [(3*i, i=1, n)]
    index = [(n - i, i=1, n)]
    p = old
    r = eoshift(p(index), 0) + cshift(p, k)
    if (any(r /= [(3*(n - i + 1) + 3*(modulo(i - 1 + k, n) + 1), i=1, n)])) error stop 1

    r = old
    where (old > 6) r = cshift(r, -1)
    if (any(r /= merge(old - 3, old, old > 6))) error stop 2

    amounts = [(k - i, i=1, n)]
    q = spread(old, 1, n)
    t = q
    where (t > 0) q = cshift(q, amounts, 2)
    do j = 1, n
      do i = 1, n
        if (q(i - 4, j - 1) /= old(modulo(j - 1 + amounts(i), n) + 1)) error stop 3
      end do
    end do

    q = -t
    where (t > 6)
      t = cshift(q, 1, 1)
    elsewhere
      t = 0
    end where
    if (any(t /= merge(q, 0, q < -6))) error stop 4

    q = spread(old, 1, n)
    t = spread(old, 2, n)
    where (t > 6) t = reshape(q, [n, n])
    if (any(t /= merge(q, spread(old, 2, n), spread(old, 2, n) > 6))) error stop 5
    deallocate (p, q)
  end subroutine
end program
