// RUN: ferry-opt %s --ferry-launch-to-call --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @host
// CHECK: %[[ROWS:.*]]:3 = fir.box_dims
// CHECK: %[[COLUMNS:.*]]:3 = fir.box_dims
// CHECK: %[[SLOW:.*]] = fir.convert %[[COLUMNS]]#1
// CHECK: %[[FAST:.*]] = fir.convert %[[ROWS]]#1
// CHECK: fir.call @__ferry_k(%{{[0-9]+}}, %{{[0-9]+}}, %[[SLOW]], %[[FAST]],
// CHECK-SAME: (!fir.ref<i8>, !fir.ref<i8>, i64, i64, i64, i64, f32, f32, !fir.ref<i8>) -> ()
func.func @host(%a: !fir.box<!fir.array<?x?xf32>>, %z: complex<f32>, %r: !fir.ref<f32>) {
  ferry.launch "sum" @kernels::@k(%a, %z : !fir.box<!fir.array<?x?xf32>>, complex<f32>) into %r : !fir.ref<f32>
  return
}
module @kernels {
  func.func private @k(tensor<?x?xf32>, complex<f32>, tensor<f32>) -> tensor<f32>
}

// -----

func.func @missing(%x: f32, %r: !fir.ref<f32>) {
  // expected-error @below {{@kernels::@k is not a function}}
  ferry.launch "sum" @kernels::@k(%x : f32) into %r : !fir.ref<f32>
  return
}

// -----

func.func private @k(tensor<f32>) -> tensor<f32>
func.func @arity(%x: f32, %r: !fir.ref<f32>) {
  // expected-error @below {{has 2 operands, but its kernel takes 1}}
  ferry.launch "sum" @k(%x : f32) into %r : !fir.ref<f32>
  return
}
