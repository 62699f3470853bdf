// RUN: ferry-opt %s --ferry-cpu-linalg-to-loops --split-input-file --verify-diagnostics | FileCheck %s

// Operations are known by their form, whatever they are called.
#a = affine_map<(i, j, k) -> (i, k)>
#b = affine_map<(i, j, k) -> (k, j)>
#c = affine_map<(i, j, k) -> (i, j)>
!matrix = tensor<?x?xi32>

// CHECK-LABEL: llvm.func @__ferry_anything(
// CHECK: llvm.call @ferry_rt_cpu_matmul
func.func @anything(%a: !matrix, %b: !matrix, %c: !matrix) -> !matrix {
  %zero = arith.constant 0 : i32
  %init = linalg.fill ins(%zero : i32) outs(%c : !matrix) -> !matrix
  %r = linalg.generic {indexing_maps = [#a, #b, #c], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : !matrix, !matrix) outs(%init : !matrix) {
  ^bb0(%x: i32, %y: i32, %sum: i32):
    %term = arith.muli %y, %x : i32
    %next = arith.addi %term, %sum : i32
    linalg.yield %next : i32
  } -> !matrix
  return %r : !matrix
}

// The same maps with another body are no matrix product.
// CHECK-LABEL: llvm.func @__ferry_matmul(
// CHECK-NOT: ferry_rt_cpu_matmul
// CHECK: llvm.call @ferry_rt_cpu_run
// CHECK-LABEL: llvm.func internal @__ferry_matmul.avx2(
// CHECK-COUNT-4: arith.xori {{.*}} vector<8xi32>
// CHECK-LABEL: llvm.func internal @__ferry_matmul.avx512(
// CHECK: vector<16xi32>
func.func @matmul(%a: !matrix, %b: !matrix, %c: !matrix) -> !matrix {
  %zero = arith.constant 0 : i32
  %init = linalg.fill ins(%zero : i32) outs(%c : !matrix) -> !matrix
  %r = linalg.generic {indexing_maps = [#a, #b, #c], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : !matrix, !matrix) outs(%init : !matrix) {
  ^bb0(%x: i32, %y: i32, %sum: i32):
    %term = arith.xori %x, %y : i32
    %next = arith.addi %sum, %term : i32
    linalg.yield %next : i32
  } -> !matrix
  return %r : !matrix
}

// -----

func.func @difference(%a: tensor<?xi32>, %out: tensor<i32>) -> tensor<i32> {
  // expected-error @below {{kernel has an unknown kind of reduction}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%a : tensor<?xi32>) outs(%out : tensor<i32>) {
  ^bb0(%x: i32, %running: i32):
    %next = arith.subi %x, %running : i32
    linalg.yield %next : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// expected-error @below {{kernel must return}}
func.func @empty(%out: tensor<i32>) -> tensor<i32> {
  return %out : tensor<i32>
}
