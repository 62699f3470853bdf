! RUN: flang -fc1 -emit-hlfir %s -o - | ferry-opt --ferry-hlfir-to-linalg --ferry-merge-kernels | FileCheck %s
subroutine twice(a, b, x, y, z)
  real :: a(:), b(:)
  ! CHECK: ferry.launch "sum" @kernels::@[[SAME:sum_[0-9]]]
  x = sum(2 * a)
  call apart
  ! CHECK: ferry.launch "sum" @kernels::@[[SAME]]
  y = sum(2 * b)
  call apart
  ! CHECK-NOT: @[[SAME]]
  ! CHECK: return
  z = sum(3 * b)
end subroutine
! CHECK: module @kernels
! CHECK-COUNT-2: func @sum
! CHECK-NOT: func @sum
