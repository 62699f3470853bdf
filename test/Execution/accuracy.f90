! Long sums are blocked, and parentheses are honoured.
! RUN: %fresh && %each-cpu %s
program accuracy
  implicit none
  real, allocatable, target :: ones(:)
  real, pointer :: wide(:, :), tall(:, :), framed(:, :)
  real(3), allocatable :: halves(:)
  real(8) :: a(1000), b(1000), c(1000)

  allocate (ones(100010000), source=1.0)
  wide(1:2, 1:50000000) => ones
  tall(1:50000000, 1:2) => ones
  framed(1:10001, 1:10000) => ones
  if (sum(ones(:10**8)) /= 1e8) error stop 'sum'
  if (sum(ones(::2)) /= 50005000) error stop 'strided sum'
  if (sum(framed(2:, :)) /= 1e8) error stop 'section'
  if (dot_product(ones(:10**8), ones(:10**8)) /= 1e8) error stop 'dot_product'
  if (any(sum(wide, 2) /= 5e7)) error stop 'sum along rows'
  if (any(sum(tall, 1) /= 5e7)) error stop 'sum along columns'
  if (any(matmul(wide, tall) /= 5e7)) error stop 'matmul'

  allocate (halves(4096), source=0.5_3)
  if (sum(halves) /= 2048) error stop 'real(3)'

  ! The product is 1 - 2**-60, which an FMA would not round to 1.
  a = 1 + 2d0**(-30)
  b = 1 - 2d0**(-30)
  c = -1
  call check_parentheses(a, b, c)
contains
  subroutine check_parentheses(a, b, c)
    real(8), intent(in) :: a(:), b(:), c(:)
    if (maxval(abs((a * b) + c)) /= 0) error stop 'parentheses'
  end subroutine
end program
