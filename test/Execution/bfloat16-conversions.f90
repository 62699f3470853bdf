! The runtime narrows to real(3) with one rounding, and kernels agree with it.
! RUN: %fresh && ferry -O0 -cpp %s -o scalar && ./scalar
! RUN: %each-cpu -cpp -DKERNELS %s
program conversions
  implicit none
  real, volatile :: x
  real(8), volatile :: y
#ifdef KERNELS
  real :: many(4096, 1)
  real(3) :: narrow(1, 4096), half
  integer :: i
  many(:, 1) = [(transfer(int(z'3f800000') + i * 4096, x), i=1, 4096)]
  half = 0.5
  narrow = transpose(real(many, 3) * real(many, 3) + half)
  do i = 1, 4096
    x = real(many(i, 1), 3)
    x = real(x * x, 3)
    if (narrow(1, i) /= real(x + half, 3)) error stop 'a kernel rounds differently'
  end do
#endif
  x = 1 + 2.0**(-8)
  if (real(x, 3) /= 1) error stop 'a tie goes to even'
  x = 1 + 3 * 2.0**(-8)
  if (real(x, 3) /= 1 + 2.0**(-6)) error stop 'a tie goes to even'
  y = -(1 + 2d0**(-8) + 2d0**(-40))
  if (real(y, 3) /= -(1 + 2.0**(-7))) error stop 'rounded twice'
  y = 1 + 3 * 2d0**(-8) - 2d0**(-40)
  if (real(y, 3) /= 1 + 2.0**(-7)) error stop 'rounded twice'
  y = 1d300
  if (real(y, 3) <= huge(x)) error stop 'overflow'
  x = transfer(int(z'7f800001'), x)
  if (real(x, 3) == real(x, 3)) error stop 'NaN'
end program
