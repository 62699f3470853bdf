! The operations that a kernel absorbs, and the forms its arguments take.
! RUN: %fresh && flang -O0 %s -o reference && ./reference > expected.txt
! RUN: %each-cpu %s > /dev/null
! RUN: ./portable | diff expected.txt -
! RUN: ./wide | diff expected.txt -
program expressions
  implicit none
  integer :: i, n
  do n = 5, 1005, 500
    call numbers([(mod(i * 37, 23) - 11, i=1, n)])
  end do
  call high_rank
contains
  subroutine numbers(k)
    integer, intent(in) :: k(:)
    real :: x(size(k))
    complex :: z(size(k))
    complex :: cell(1, 1)
    integer :: column(5, 1)
    logical(1) :: small(size(k))
    logical(8) :: large(size(k))
    x = k / 4.0
    z = cmplx(x, x(size(k):1:-1))
    column(:, 1) = k(:5)
    cell = z(2)
    small = k > 2
    large = k < 7
    print *, sum(k**3), sum(k / 3), sum(mod(k, 4)), sum(abs(k)), sum(max(k, 2, -k))
    print *, sum(iand(k, 6)), sum(ishft(k, 2)), sum(sign(3, k)), sum(popcnt(k)), sum(not(k))
    print *, sum(int(k, 1)), sum(int(k, 8) * 2_8**40), sum(0 * k), product(k - k), sum(dim(k, 1))
    print *, sum(x**2), sum(-x), sum(min(x, 1.0)), sum(int(x)), sum(floor(x)), sum(sign(x, -x))
    print *, maxval(int(x * 1e30)), minval((x + 20)**(-2)), sum(dble(x) * k)
    print *, sum(merge(x, 1 - x, small)), sum(k, small .neqv. large), sum(k, k /= k)
    print *, sum(z * z - conjg(z)), sum(z%im), sum(real(z) * aimag(z)), sum(z * (0, 2) + x)
    print *, sum(cmplx(z, kind=8)), sum(k, z == conjg(z)), sum(k, z /= 0), dot_product(z, k)
    print *, dot_product(x, z), dot_product(k, x), matmul(column, cell)
    print '(*(f12.3))', maxval(abs(z)), maxval(exp(x)), minval(erf(x)), maxval(sqrt(abs(x))), &
      maxval(atan2(x, 2.0)), maxval(abs(x)**1.5), minval(tanh(x)), maxval(asinh(x))
    print *, sum(k - sum(k) / size(k))
    call optional_masks(k)
    call optional_masks(k, k > 0, .true.)
    call optional_masks(k, k < 0, .false.)
  end subroutine

  subroutine optional_masks(k, mask, flag)
    integer, intent(in) :: k(:)
    logical, intent(in), optional :: mask(:), flag
    logical, allocatable :: unallocated(:)
    print *, sum(k, mask), maxval(k, 1, mask), sum(k, flag), minval(k, mask=unallocated)
  end subroutine

  subroutine high_rank
    integer, allocatable :: a(:, :, :, :, :, :, :)
    allocate (a(3, 2, 4, 1, 5, 2, 7))
    a = reshape([(mod(i * i, 17), i=1, size(a))], shape(a))
    print *, sum(a), maxval(a(:, :, 2:, :, ::2, :, :)), sum(sum(a, 5)**2)
    do i = 1, 7
      print *, shape(sum(a, i)), sum(minval(a, i, a > 3) / 2)
    end do
  end subroutine
end program
