! Shapes that do not conform stop the program at their line, before any store.
! RUN: %fresh && cp %s . && ferry -O2 shapes.f90 -o program
! RUN: for i in 1 2 3 4 5 6 7; do not ./program $i >> out.txt 2>> errors.txt; done
! RUN: FileCheck %s < errors.txt
! RUN: grep -c flushed out.txt | grep -x 7
! RUN: ./program 8
program shapes
  implicit none
  real, allocatable :: a(:, :), b(:, :), c(:, :)
  character(1) :: argument
  integer :: which
  call get_command_argument(1, argument)
  read (argument, *) which
  allocate (a(30, 40), b(41, 50), c(30, 49), source=1.0)
  print *, 'flushed'
  select case (which)
  case (1)
    ! CHECK: shapes.f90:[[#@LINE+1]]: error in matmul: shapes do not conform: extent 1 of the second argument is 41 but must be 40
    c = matmul(a, b)
  case (2)
    ! CHECK: shapes.f90:[[#@LINE+1]]: error in matmul: {{.*}} extent 2 of the assigned variable is 49 but must be 50
    c(:, :) = matmul(a, b(2:, :))
  case (3)
    ! CHECK: shapes.f90:[[#@LINE+1]]: error in dot_product: {{.*}} the size of the second argument is 41 but must be 30
    print *, dot_product(a(:, 1), b(:, 1))
  case (4)
    ! CHECK: shapes.f90:[[#@LINE+1]]: error in matmul: {{.*}} is 41 but must be 40
    print *, matmul(a, b(:, 1))
  case (5)
    ! CHECK: shapes.f90:[[#@LINE+1]]: error in sum: {{.*}} extent 2 of the mask is 49 but must be 40
    print *, sum(a, c > 0)
  case (6)
    ! CHECK: shapes.f90:[[#@LINE+1]]: error in sum: dim is 6 but must be between 1 and 2
    print *, sum(a, which)
  case (7)
    ! CHECK: shapes.f90:[[#@LINE+1]]: error in transpose: {{.*}} extent 1 of the assigned variable is 30 but must be 40
    c(:, :) = transpose(a)
  case (8)
    c(:0, :) = transpose(a(:, :0))
  end select
end program
