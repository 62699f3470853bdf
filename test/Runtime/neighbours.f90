! Threads stay within the CPU mask, and work again in a forked child.
! RUN: %fresh && ferry -O2 %s -o program
! RUN: ./program
! RUN: env -u OMP_NUM_THREADS FERRY_PROFILE=1 taskset -c 0 ./program 2>&1 | FileCheck %s
! CHECK: Ferry profile
! CHECK: {{ 1 cpu .* sum }}
! CHECK-NOT: Ferry profile
program neighbours
  use iso_c_binding
  implicit none
  interface
    integer(c_int) function fork() bind(c)
      import
    end function
    integer(c_int) function wait(status) bind(c)
      import
      integer(c_int) :: status
    end function
  end interface
  integer, allocatable :: a(:)
  integer(c_int) :: child, status
  allocate (a(20000000), source=1)
  if (sum(a) /= size(a)) error stop
  child = fork()
  if (sum(a + 1) /= 2 * size(a)) error stop
  if (child == 0) stop
  if (wait(status) /= child .or. status /= 0) error stop
end program
