! A matmul of a column by a row is elementwise work, also where it overlaps.
! RUN: %fresh && ferry -O2 -Rpass=ferry %s -o program 2>&1 | FileCheck %s
! RUN: ./program
program outer_product
  implicit none
  integer :: m
  do m = 1, 700, 233
    call check(m, m/2 + 3)
  end do
  call check(0, 4)
contains
  subroutine check(m, n)
    integer, intent(in) :: m, n
    real :: x(m), y(n), r(m, n), old(m, n)
    integer :: i, j
    x = [(mod(i, 5) - 2, i=1, m)]
    y = [(mod(j, 7) - 3, j=1, n)]
    r = 1
    ! CHECK: [[#@LINE+1]]:5: remark: elementwise runs as
    r = r + matmul(reshape(x, [m, 1]), reshape(y, [1, n]))
    if (any(r /= 1 + spread(x, 2, n)*spread(y, 1, m))) error stop 1
    if (m == 0) return

    old = r
    r = matmul(r(:, 1:1), r(1:1, :))
    do j = 1, n
      do i = 1, m
        if (r(i, j) /= old(i, 1)*old(1, j)) error stop 2
        if (r(i, j) == 0 .and. sign(1.0, r(i, j)) < 0) error stop 3
      end do
    end do
  end subroutine
end program
