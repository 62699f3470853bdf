! Vector math is within 4 ULP, in array kernels and in loop kernels.
! RUN: %fresh && %each-cpu %s
! RUN: %if x86_64 %{ llvm-nm portable | grep _ZGVdN8v_expf %}
program vector_math
  implicit none
  integer, parameter :: n = 20011
  real, allocatable :: x(:), y(:), z(:)
  real(8), allocatable :: wide(:)
  integer :: i
  x = [(40 * (real(i) / n)**3 + 1e-6, i=1, n)]
  y = x
  z = x
  wide = x
  call check(exp(x), exp(wide))
  call check(log(x), log(wide))
  call check(sin(x), sin(wide))
  call check(cos(x), cos(wide))
  call check(tanh(x), tanh(wide))
  call check(erf(x), erf(wide))
  call check(atan2(x, 3.0), atan2(wide, 3d0))
  call check(x**1.25, wide**1.25d0)
  call check(hypot(x, 2.0), hypot(wide, 2d0))
  do concurrent (i=1:n)
    y(i) = exp(x(i))
    z(i) = log(x(i))
  end do
  call check(y, exp(wide))
  call check(z, log(wide))
contains
  subroutine check(found, exact)
    real, intent(in) :: found(:)
    real(8), intent(in) :: exact(:)
    integer :: i
    do i = 1, n
      if (.not. abs(found(i) - exact(i)) <= 4 * spacing(real(exact(i)))) error stop
    end do
  end subroutine
end program
