! matmul and transpose against scalar loops: every edge of a register tile, the
! cache blocks, skinny shapes, and sizes past where threads start.
#include "typed.inc"

program matrices
  use typed
  implicit none
  integer :: i, j
  integer, parameter :: extents(*) = [0, 1, 2, 3, 5, 8, 13, 16, 17, 33, 67]

  do i = 1, size(extents)
    do j = 1, size(extents)
      call test(extents(i), extents(j), extents(1 + mod(i + 2 * j, size(extents))))
    end do
  end do
  do i = 1, 70
    call test(i, 1 + below(30), 1 + below(30))
  end do
  call test(150, 131, 290)
  call test(1101, 3, 37)
  call test(5, 1103, 40)
  call test(7, 9, 9001)
  call test(290, 14, 1100)
  call test(1050, 1030, 2)
  call test_constant_shapes
contains
  function times(a, b) result(c)
    T, intent(in) :: a(:, :), b(:, :)
    WIDE, allocatable :: c(:, :)
    WIDE :: factor
    integer :: j, k
    allocate (c(size(a, 1), size(b, 2)))
    c = 0
    do j = 1, size(b, 2)
      do k = 1, size(b, 1)
        factor = b(k, j)
        c(:, j) = c(:, j) + a(:, k) * factor
      end do
    end do
  end function

  function flipped(a) result(b)
    T, intent(in) :: a(:, :)
    WIDE, allocatable :: b(:, :)
    integer :: i
    allocate (b(size(a, 2), size(a, 1)))
    do i = 1, size(a, 1)
      b(:, i) = a(i, :)
    end do
  end function

  subroutine test(m, n, k)
    integer, intent(in) :: m, n, k
    T, allocatable :: a(:, :), b(:, :), c(:, :), framed(:, :)
    allocate (a(0:m - 1, k), b(k, -2:n - 3), c(m, n), framed(0:2 * m + 1, 0:n + 1))
    call randomize(a)
    call randomize(b)
    call check_products(a, b, c)

    framed = 77
    call check_products(a, b, framed(1:m, 1:n))
    framed(1:m, 1:n) = 77
    call check_products(a(m - 1:0:-1, k:1:-1), b(k:1:-1, :), framed(1:2 * m:2, n:1:-1))
    framed(1:2 * m:2, 1:n) = 77
    if (any(framed /= 77)) error stop 'stray write'
  end subroutine

  subroutine check_products(a, b, c)
    T, intent(in) :: a(:, :), b(:, :)
    T, intent(out) :: c(:, :)
    T, allocatable :: at(:, :), bt(:, :), ct(:, :)
    WIDE, allocatable :: expected(:, :)
    integer :: m
    m = size(a, 1)
    expected = times(a, b)
    at = transpose(a)
    bt = transpose(b)
    call check('transpose', m, at, flipped(a))
    call check('transpose', m, bt, flipped(b))

    c = matmul(a, b)
    call check('matmul', m, c, expected)
    c = matmul(transpose(at), b)
    call check('transposed a', m, c, expected)
    c = matmul(a, transpose(bt))
    call check('transposed b', m, c, expected)
    c = matmul(-transpose(at), transpose(bt + bt))
    call check('expressions', m, c, -2 * expected)
    ct = matmul(transpose(b), transpose(a))
    c = transpose(ct) + transpose(ct)
    call check('transposed both', m, c, 2 * expected)

#if KIND != 3
    c = c - matmul(a, b)
    call check('in place', m, c, expected)
    c = matmul(transpose(at), b) + c + transpose(ct)
    call check('epilogue', m, c, 3 * expected)

    if (size(c) == 0) return
    c(:, 1) = c(:, 1) - matmul(a, b(:, 1))
    call check('vector in place', m, c(:, 1), 2 * expected(:, 1))
#endif
    if (size(c) == 0) return
    c(:, 1) = matmul(a, b(:, 1))
    call check('matrix by vector', m, c(:, 1), expected(:, 1))
    c(:, 1) = matmul(transpose(at), -b(:, 1))
    call check('transpose by vector', m, c(:, 1), -expected(:, 1))
    call check('vector by matrix', m, matmul(at(:, 1), b), expected(1, :))
    c(1, :) = matmul(a(1, :), b + b)
    call check('row by expression', m, c(1, :), 2 * expected(1, :))
  end subroutine

  subroutine test_constant_shapes
    T :: a(3, 3), b(8, 8), c(9, 5), d(5, 2), e(20, 20)
    WIDE :: expected(3, 3)
    call randomize(a)
    call randomize(b)
    call randomize(c)
    call randomize(d)
    call randomize(e)
    call check('8 by 8', 8, matmul(b, b), times(b, b))
    call check('9 by 2', 9, matmul(c, d), times(c, d))
    call check('20 by 20', 20, matmul(e, e), times(e, e))
    call check('constant transpose', 8, transpose(b), flipped(b))
    call check('constant transpose', 9, transpose(c), flipped(c))
    expected = times(a, a)
    a = matmul(a, a)
    call check('3 by 3 in place', 3, a, expected)
  end subroutine
end program
