! Kernels share the program's pool, and stay on their thread inside a region.
! RUN: %fresh && ferry -O2 -fopenmp %s -o program
! RUN: env FERRY_PROFILE=1 ./program 2>&1 | FileCheck %s
program openmp
  use omp_lib
  implicit none
  real(8), allocatable :: a(:, :)
  real(8) :: totals(4)
  integer :: i
  allocate (a(2000000, 4), source=1d0)
  call omp_set_num_threads(3)
  ! CHECK-DAG: 1 3 cpu {{.*}}openmp.f90:[[#@LINE+1]]
  if (sum(a) /= size(a)) error stop
  !$omp parallel do
  do i = 1, 4
    ! CHECK-DAG: 4 1 cpu {{.*}}openmp.f90:[[#@LINE+1]]
    totals(i) = sum(a(:, i) * i)
  end do
  if (any(totals /= [2d6, 4d6, 6d6, 8d6])) error stop
  !$omp parallel workshare
  totals = sum(a, 1)
  !$omp end parallel workshare
  if (any(totals /= 2d6)) error stop
end program
