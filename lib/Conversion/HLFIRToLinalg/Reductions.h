//===- Reductions.h - Kernels for the reducing intrinsics -------*- C++ -*-===//

#ifndef FERRY_CONVERSION_HLFIRTOLINALG_REDUCTIONS_H
#define FERRY_CONVERSION_HLFIRTOLINALG_REDUCTIONS_H

#include "KernelBuilder.h"

#include "ferry/Analysis/Combiner.h"

namespace ferry {

/// `sum`, `product`, `maxval` or `minval` of host values.
struct ArrayReduction {
  Combiner combiner;
  mlir::Value array;
  /// An array, a scalar or null.
  mlir::Value mask;
  /// Counted from 0 in Fortran's order; none to reduce everything.
  std::optional<unsigned> dim;
};

/// The kernel for `op`, which computes `reduction`.
std::optional<LiftedKernel> liftReduction(KernelBuilder &b, mlir::Operation *op,
                                          const ArrayReduction &reduction);

/// The kernel for an hlfir.matmul or hlfir.dot_product.
std::optional<LiftedKernel> liftContraction(KernelBuilder &b,
                                            mlir::Operation *op);

} // namespace ferry

#endif // FERRY_CONVERSION_HLFIRTOLINALG_REDUCTIONS_H
