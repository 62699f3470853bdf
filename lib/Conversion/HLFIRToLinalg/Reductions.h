//===- Reductions.h - Kernels for the reducing intrinsics -------*- C++ -*-===//

#ifndef FERRY_CONVERSION_HLFIRTOLINALG_REDUCTIONS_H
#define FERRY_CONVERSION_HLFIRTOLINALG_REDUCTIONS_H

#include "Intrinsics.h"
#include "KernelBuilder.h"

#include "ferry/Analysis/Combiner.h"

namespace ferry {

/// One loop nest that computes one or more reductions.
class ReductionNest {
public:
  /// The loops that `outputMap` leaves out are the ones to reduce.
  ReductionNest(KernelBuilder &kernel, mlir::AffineMap outputMap);

  /// Adds an output for `reduction`, whose `dim` and `back` it ignores. Returns
  /// false if the kernel refuses.
  bool add(const Reduction &reduction, bool back = false);

  /// An element of `tensor`. A scalar or null stays as it is.
  mlir::Value read(mlir::Value tensor, mlir::AffineMap map = {});
  /// Adds an output for `op`, a matmul or dot_product, with these elements.
  void addProducts(mlir::Operation *op, mlir::Value x, mlir::Value y);

  /// The same, but gives the sums in a tensor like `init` for the kernel to
  /// use.
  mlir::Value sumProducts(mlir::Operation *op, mlir::Value x, mlir::Value y,
                          mlir::Value init);

  LiftedKernel finish();

private:
  /// Makes a result from the accumulators, starting with the result's first.
  using Finish = std::function<mlir::Value(mlir::ImplicitLocOpBuilder &,
                                           mlir::ValueRange)>;

  /// Starts each accumulator in the tensor that `getTensor` gives for its
  /// number.
  mlir::ValueRange
  createNest(llvm::function_ref<mlir::Value(size_t, mlir::Type)> getTensor);
  /// Returns the number of the new accumulator. `mask` may be null.
  unsigned accumulate(Combiner combiner, mlir::Value term, mlir::Value mask);
  void addResult(mlir::Type hostType, unsigned accumulator, Finish finish = {});

  void addExtremum(Combiner combiner, mlir::Value x, mlir::Value mask,
                   mlir::Type hostType);
  bool addLocation(const Reduction &reduction, mlir::Value x, mlir::Value mask,
                   bool back);
  void addExtremeLocation(Combiner combiner, mlir::Value x,
                          mlir::Value position, mlir::Value mask, bool back,
                          mlir::Type hostType);
  void addLogical(llvm::StringRef name, mlir::Value x, mlir::Type hostType);
  void addNorm(mlir::Value x, mlir::Type hostType);

  KernelBuilder &kernel;
  mlir::AffineMap outputMap;
  std::unique_ptr<mlir::Block> body = std::make_unique<mlir::Block>();
  mlir::ImplicitLocOpBuilder b;
  mlir::arith::FastMathFlags flags = {};
  llvm::SmallVector<mlir::Value> inputs, outputs, nextValues;
  llvm::SmallVector<mlir::AffineMap> maps;
  llvm::SmallVector<Step> steps;
  llvm::SmallVector<Finish> finishes;
  bool needsEpilogue = false;
};

std::optional<LiftedKernel> liftMatmul(KernelBuilder &b, hlfir::MatmulOp op);

} // namespace ferry

#endif // FERRY_CONVERSION_HLFIRTOLINALG_REDUCTIONS_H
