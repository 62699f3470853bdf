! The reducing intrinsics against scalar loops, from empty arrays to past the
! size where threads start.
#include "typed.inc"

module reference
  use typed
  implicit none
  integer, parameter :: add = 1, multiply = 2, greatest = 3, least = 4
contains
  WIDE function fold(op, a, mask) result(r)
    integer, intent(in) :: op
    T, intent(in) :: a(:)
    logical, intent(in), optional :: mask(:)
    WIDE :: x
    integer :: i
    r = merge(1, 0, op == multiply)
#ifndef CPX
    if (op == least) r = huge(a)
    if (op == greatest) r = -huge(a)
#endif
#ifdef INT
    if (op == greatest) r = r - 1
#endif
    do i = 1, size(a)
      if (present(mask)) then
        if (.not. mask(i)) cycle
      end if
      x = a(i)
      if (op == add) r = r + x
      if (op == multiply) r = r * x
#ifndef CPX
      if (op == greatest .and. x > r) r = x
      if (op == least .and. x < r) r = x
#endif
    end do
  end function

  function fold_along(op, a, dim, mask) result(r)
    integer, intent(in) :: op, dim
    T, intent(in) :: a(:, :, :)
    logical, intent(in) :: mask(:, :, :)
    WIDE :: r(size(a, merge(2, 1, dim == 1)), size(a, merge(2, 3, dim == 3)))
    integer :: i, j
    do j = 1, size(r, 2)
      do i = 1, size(r, 1)
        if (dim == 1) r(i, j) = fold(op, a(:, i, j), mask(:, i, j))
        if (dim == 2) r(i, j) = fold(op, a(i, :, j), mask(i, :, j))
        if (dim == 3) r(i, j) = fold(op, a(i, j, :), mask(i, j, :))
      end do
    end do
  end function

  WIDE function dot(a, b) result(r)
    T, intent(in) :: a(:), b(:)
    WIDE :: x
    integer :: i
    r = 0
    do i = 1, size(a)
      x = a(i)
#ifdef CPX
      x = conjg(x)
#endif
      r = r + x * b(i)
    end do
  end function

  ! Mostly 1 and -1, so that a product neither overflows nor vanishes.
  impure elemental subroutine make_factor(x, n)
    T, intent(out) :: x
    integer, intent(in) :: n
    x = 2 * below(2) - 1
    if (below(n) < 3) x = x * 2
#ifdef CPX
    if (below(2) == 0) x = x * (0, 1)
#endif
  end subroutine
end module

program reductions
  use reference
  implicit none
  integer :: i, j
  integer, parameter :: extents(*) = [0, 1, 3, 8, 17, 67]

  do i = 0, 270
    call test_vectors(i)
  end do
  call test_vectors(4099)
  call test_vectors(700001)
  do i = 1, size(extents)
    do j = 1, size(extents)
      call test_cubes(extents(i), extents(j), 1 + mod(i + j, 3))
      call test_cubes(extents(i), 5, extents(j))
    end do
  end do
  call test_cubes(131, 257, 9)
  call test_cubes(9001, 19, 2)
  call test_cubes(2, 70001, 2)
  call test_cubes(70001, 1, 3)
  call test_constant_shapes
contains
  subroutine test_vectors(n)
    integer, intent(in) :: n
    type :: pair
      integer(1) :: tag
      T :: x
    end type
    T, allocatable :: a(:), b(:)
    logical, allocatable :: m(:)
    type(pair), allocatable :: pairs(:)
    allocate (a(-3:n - 4), b(n), m(n), pairs(n))
    call randomize(a)
    call randomize(b)
    call randomize(pairs%x)
    call toss(m)
#ifndef CPX
    ! Extremes that occur once, so that no element can be overlooked.
    if (n > 0) a(below(n) - 3) = 9
    if (n > 0) a(below(n) - 3) = -9
#endif
    call check_vectors(a, b, m)
    call check_vectors(a(n - 4:-3:-1), b, m)
    call check_vectors(a(::3), b(::3), m(::3))
    call check('component', n, sum(pairs%x), fold(add, pairs%x))
    call make_factor(a, n)
    call check('product', n, product(a), fold(multiply, a))
    call check('masked product', n, product(a, m), fold(multiply, a, m))
    call check('strided product', n, product(a(::2)), fold(multiply, a(::2)))
  end subroutine

  subroutine check_vectors(a, b, m)
    T, intent(in) :: a(:), b(2:)
    logical, intent(in) :: m(:)
    T, allocatable :: c(:)
    T :: s
    integer :: i, n
    n = size(a)
    call check('sum', n, sum(a), fold(add, a))
    call check('sum dim', n, sum(a, 1), fold(add, a))
    call check('masked sum', n, sum(a, m), fold(add, a, m))
    call check('dot_product', n, dot_product(a, b), dot(a, b))
#ifndef CPX
    call check('maxval', n, maxval(a), fold(greatest, a))
    call check('minval', n, minval(a), fold(least, a))
    call check('masked maxval', n, maxval(a, m), fold(greatest, a, m))
    call check('masked minval', n, minval(a, m), fold(least, a, m))
#endif
    call randomize(s)
    allocate (c(n))
    do i = 1, n
      c(i) = a(i) * b(i + 1) - s
    end do
    call check('fused sum', n, sum(a * b - s), fold(add, c))
    call check('fused mask', n, sum(a * b - s, m .and. a /= b), &
               fold(add, c, m .and. a /= b))
  end subroutine

  subroutine test_cubes(l, m, n)
    integer, intent(in) :: l, m, n
    T, allocatable :: a(:, :, :)
    logical, allocatable :: mask(:, :, :)
    allocate (a(0:l - 1, m, 5:n + 4), mask(l, m, n))
    call randomize(a)
    call toss(mask)
    call check_cubes(a, mask)
    call check_cubes(a(1:, :, :), mask(2:, :, :))
    call check_cubes(a(::2, m:1:-1, :), mask(::2, :, :))
    call make_factor(a, max(l, m, n))
    call check('product 1', l, product(a, 1, mask), fold_along(multiply, a, 1, mask))
    call check('product 2', l, product(a, 2, mask), fold_along(multiply, a, 2, mask))
  end subroutine

  subroutine check_cubes(a, mask)
    T, intent(in) :: a(:, :, :)
    logical, intent(in) :: mask(:, :, :)
    logical, allocatable :: every(:, :, :)
    T, allocatable :: r(:, :), spaced(:, :)
    integer :: dim, n
    n = size(a, 1)
    every = mask .or. .true.
    call check('sum of a cube', n, sum(a), fold(add, [a]))
    call check('masked cube', n, sum(a, mask), fold(add, [a], [mask]))
    do dim = 1, 3
      r = sum(a, dim)
      call check('sum along', n, r, fold_along(add, a, dim, every))
      r = sum(a, dim, mask)
      call check('masked sum along', n, r, fold_along(add, a, dim, mask))
#ifndef CPX
      r = maxval(a, dim)
      call check('maxval along', n, r, fold_along(greatest, a, dim, every))
      r = minval(a, dim, mask)
      call check('minval along', n, r, fold_along(least, a, dim, mask))
#endif
    end do
    allocate (spaced(2 * n, size(a, 2)))
    spaced = 77
    spaced(::2, :) = sum(a, 3)
    call check('strided result', n, spaced(::2, :), fold_along(add, a, 3, every))
    if (any(spaced(2::2, :) /= 77)) error stop 'stray write'
  end subroutine

  subroutine test_constant_shapes
    T :: a(3), b(100), c(5, 7, 3), d(18, 3, 2)
    logical :: m(5, 7, 3), every(18, 3, 2)
    call randomize(a)
    call randomize(b)
    call randomize(c)
    call randomize(d)
    call toss(m)
    every = .true.
    call check('constant dot', 3, dot_product(a, b(7:9)), dot(a, b(7:9)))
    call check('constant sum', 100, sum(b), fold(add, b))
    call check('constant stride', 50, sum(b(::2)), fold(add, b(::2)))
    call check('constant empty', 0, sum(b(2:1)), fold(add, b(2:1)))
    call check('constant cube', 105, sum(c, m), fold(add, [c], [m]))
    call check('constant dim 1', 18, sum(d, 1), fold_along(add, d, 1, every))
    call check('constant dim 2', 18, sum(d, 2), fold_along(add, d, 2, every))
    call check('constant dim 3', 5, sum(c, 3, m), fold_along(add, c, 3, m))
  end subroutine
end program
