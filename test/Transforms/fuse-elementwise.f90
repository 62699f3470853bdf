! RUN: flang -fc1 -emit-hlfir %s -o - | ferry-opt --ferry-hlfir-to-linalg \
! RUN:   | ferry-opt --pass-pipeline='builtin.module(builtin.module(func.func(ferry-fuse-elementwise)))' --mlir-print-local-scope \
! RUN:   | FileCheck %s

real function fused(a, b)
  real :: a(:, :), b(:, :)
  fused = sum(a * transpose(b) - a, a > 0)
end function

real(3) function rounded(a)
  real(3) :: a(:)
  rounded = sum(a)
end function

! The rounding of the result stays after the reduction.
! CHECK-LABEL: func @sum_0
! CHECK: linalg.generic {{.*}}"reduction"
! CHECK: linalg.generic
! CHECK: arith.truncf

! One nest, which reads `a` once and `b` through a transposed map.
! CHECK-LABEL: func @sum_1
! CHECK: linalg.generic
! CHECK-SAME: [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> ()>]
! CHECK-NOT: linalg.generic
! CHECK: return
