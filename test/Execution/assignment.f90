! The right side is evaluated before the left is defined.
! RUN: %fresh && flang -O0 %s -o reference && ./reference > expected.txt
! RUN: ferry -O2 %s -o program && ./program | diff expected.txt -
! RUN: ulimit -s 256 && ./program | diff expected.txt -
program assignment
  implicit none
  type :: holder
    integer, allocatable :: m(:, :)
  end type
  integer, save, target :: fixed(400, 400)
  integer, allocatable, target :: a(:, :), b(:, :), v(:)
  integer, pointer :: p(:, :), q(:, :)
  type(holder) :: h(2)
  integer :: i, n

  do n = 3, 203, 100
    a = numbers(n, n)
    a = matmul(a, a)
    call show(a)
    a = transpose(a)
    call show(a)
    a = a - transpose(a)
    call show(a)
    a(:, 2) = matmul(a, a(:, 2))
    a(n:1:-1, 1) = sum(a, 2)
    a(3, :) = maxval(a, 1)
    call show(a)
    p => a(2:, :n - 1)
    q => a(:n - 1, 2:)
    p = transpose(q)
    q = matmul(p, q)
    call show(a)
    call multiply(a, a, a)
    call show(a)

    ! Reallocation, which keeps the bounds and the address if the shape stays.
    a = matmul(a(:, :2), a(:2, 2:))
    call show(a)
    if (allocated(b)) deallocate (b)
    allocate (b(0:n - 1, -1:n - 2), source=numbers(n, n))
    p => b
    b = transpose(b)
    print *, lbound(b), associated(p, b)
    b = transpose(b(1:, :))
    print *, lbound(b), shape(b)
    v = sum(b(:, 1:0), 1)
    print *, allocated(v), size(v)
    h(2)%m = transpose(b)
    h(2)%m = matmul(h(2)%m, b)
    call show(h(2)%m)

    forall (i=1:n - 1) b(i, 1) = sum(b(:, 1) * b(:, i))
    where (b > sum(b) / size(b)) b = b - maxval(b) + matmul(b, numbers(n - 1, n - 1))
    call show(b)
  end do

  fixed = numbers(400, 400)
  fixed = matmul(transpose(fixed), fixed + 1)
  fixed = transpose(fixed)
  call show(fixed)
contains
  function numbers(m, n)
    integer, intent(in) :: m, n
    integer, allocatable :: numbers(:, :)
    integer :: i
    numbers = reshape([(mod(i * 7, 5) - 2 + i / m, i=1, m * n)], [m, n])
  end function

  subroutine multiply(a, b, c)
    integer :: a(:, :), b(:, :), c(:, :)
    c = matmul(a, b)
  end subroutine

  subroutine show(a)
    integer, intent(in) :: a(:, :)
    integer(8) :: hash
    integer :: i, j
    hash = 0
    do j = 1, size(a, 2)
      do i = 1, size(a, 1)
        hash = mod(hash * 31 + a(i, j), 1000000007_8)
      end do
    end do
    print *, shape(a), hash
  end subroutine
end program
