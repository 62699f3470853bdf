! RUN: flang -fc1 -emit-hlfir %s -o - | ferry-opt --ferry-hlfir-to-linalg | FileCheck %s

! CHECK-LABEL: func @_QPreduce
! CHECK-NOT: hlfir.elemental
! CHECK: ferry_rt_stop_mismatch
! CHECK: ferry.launch "sum" @kernels::@sum_{{.*}} into
! CHECK-NOT: hlfir.sum
subroutine reduce(a, x, r)
  real :: a(:, :), x, r(:)
  r = sum(a * x, dim=2)
end subroutine

! A local result cannot overlap an argument, so the kernel stores straight in it.
! CHECK-LABEL: func @_QPlocal
! CHECK: %[[C:.*]]:2 = hlfir.declare {{.*}}_QFlocalEc
! CHECK-NOT: ferry_rt_allocate
! CHECK: ferry.launch "matmul" {{.*}} into %[[C]]#0
subroutine local(a, b)
  real(8) :: a(20, 30), b(30, 40), c(20, 40)
  c = matmul(a, b)
  call use(c)
end subroutine

! CHECK-LABEL: func @_QPuntouched
! CHECK: hlfir.maxval
! CHECK-NOT: ferry.launch
subroutine untouched(a, r)
  character(4) :: a(:), r
  r = maxval(a)
end subroutine

! CHECK-LABEL: module @kernels
! CHECK: func @matmul_0(%{{.*}}: tensor<30x20xf64>, %{{.*}}: tensor<40x30xf64>, %{{.*}}: tensor<40x20xf64>)
! CHECK: iterator_types = ["parallel", "reduction", "parallel"]

! Dimensions are reversed, so dim=2 is the outer loop.
! CHECK: func @sum_1(%{{.*}}: tensor<?x?xf32>, %{{.*}}: f32, %[[OUT:.*]]: tensor<?xf32>)
! CHECK: iterator_types = ["parallel", "parallel"]
! CHECK: arith.mulf
! CHECK: linalg.fill {{.*}} outs(%[[OUT]]
! CHECK: iterator_types = ["reduction", "parallel"]
! CHECK: arith.addf
