//===- ArrayKernel.h - What a fused kernel computes -------------*- C++ -*-===//
//
// Back ends learn what a kernel does from here, and so from its linalg form
// alone. The form is one loop nest over the function's arguments. If the nest
// reduces, an elementwise epilogue may turn its accumulators into the output.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_ANALYSIS_ARRAYKERNEL_H
#define FERRY_ANALYSIS_ARRAYKERNEL_H

#include "ferry/Analysis/Combiner.h"

#include "mlir/IR/AffineMap.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace ferry {

/// How the nest reads or writes one tensor argument.
struct Access {
  mlir::BlockArgument tensor;
  /// The loop that runs along each dimension. The last is the fastest.
  llvm::SmallVector<unsigned> loops;
  /// For an input, its element in the nest's body.
  mlir::Value element = {};

  mlir::Type getElementType() const;
  bool uses(unsigned loop) const { return llvm::is_contained(loops, loop); }
};

struct Accumulator : Step {
  /// Its final value in the epilogue; null if there is none or it is unused.
  mlir::Value result = {};
  /// Whether the epilogue reads it only if the first accumulator has kept its
  /// identity, so that it need not be computed otherwise.
  bool isFallback = false;

  mlir::Type getType() const { return term.getType(); }
};

/// c(m,n) = a(m,k) * b(k,n) on one element type; `m`, `n` and `k` are loops.
struct MatrixProduct {
  unsigned m, n, k;
  /// Indices into the kernel's inputs.
  unsigned a, b;
};

struct ArrayKernel {
  /// Fails, with an error, if `function` is not in the form.
  static mlir::FailureOr<ArrayKernel> match(mlir::FunctionOpInterface function);

  unsigned getNumLoops() const { return staticExtents.size(); }
  std::optional<MatrixProduct> asMatrixProduct() const;

  mlir::FunctionOpInterface function;
  llvm::SmallVector<int64_t> staticExtents;
  llvm::SmallVector<bool> isReduction;
  llvm::SmallVector<Access> inputs;
  Access output;
  mlir::Block *body = nullptr;
  /// Empty if the nest does not reduce.
  llvm::SmallVector<Accumulator, 2> accumulators;
  /// The output's element: in the epilogue if there is one, in the body if the
  /// nest does not reduce, and otherwise null for the one accumulator.
  mlir::Value result;
};

} // namespace ferry

#endif // FERRY_ANALYSIS_ARRAYKERNEL_H
