! REQUIRES: x86_64
! RUN: %fresh && cp %s .
! RUN: ferry -O1 -fopenmp -c -Rpass=ferry -Rpass-missed=ferry remarks.f90 2>&1 | FileCheck %s --implicit-check-not=remark:
! RUN: ferry -O2 -c -Rpass-missed=ferry remarks.f90 2>&1 | not grep 'runs as'
! RUN: ferry -O2 -c remarks.f90 2>&1 | count 0
! RUN: ferry -O0 -c -Rpass=ferry remarks.f90 2>&1 | count 0
! RUN: ferry -O2 -fno-ferry -c -Rpass=ferry remarks.f90 2>&1 | count 0
subroutine remarks(a, b, q, v, k, r)
  real :: a(:, :), b(:, :), r
  real(10) :: q(:)
  real, volatile :: v(:)
  integer :: k(:, :)
  interface
    impure elemental real function noisy(x)
      real, intent(in) :: x
    end function
  end interface
  ! CHECK: remarks.f90:[[#@LINE+1]]:3: remark: sum runs as a kernel, fused with 2 array operations [-Rpass=ferry]
  r = sum(a * b + 1)
  ! CHECK: remarks.f90:[[#@LINE+1]]:3: remark: matmul runs as a kernel, fused with 1 array operation
  a = matmul(transpose(b), b)
  ! CHECK: remarks.f90:[[#@LINE+1]]:3: remark: sum is left to Flang: kernels do not take real(10) values [-Rpass-missed=ferry]
  r = sum(q)
  ! CHECK: remarks.f90:[[#@LINE+1]]:3: remark: maxval is left to Flang: it calls an impure procedure
  r = maxval(noisy(a))
  ! CHECK: remarks.f90:[[#@LINE+1]]:3: remark: product is left to Flang: an operand is volatile
  r = product(v)
  !$omp parallel workshare
  ! CHECK: remarks.f90:[[#@LINE+1]]:3: remark: sum is left to Flang: OpenMP shares out its work
  r = sum(k)
  !$omp end parallel workshare
end subroutine
