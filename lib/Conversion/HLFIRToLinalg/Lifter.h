//===- Lifter.h - Replacing an array operation with launches ----*- C++ -*-===//

#ifndef FERRY_CONVERSION_HLFIRTOLINALG_LIFTER_H
#define FERRY_CONVERSION_HLFIRTOLINALG_LIFTER_H

#include "flang/Optimizer/Dialect/Support/KindMapping.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"

namespace ferry {

/// The name of an intrinsic that has kernels, or "" for any other operation.
llvm::StringRef getLiftableName(mlir::Operation *op);

class Lifter {
public:
  /// `rewriter` is told of every operation that is erased.
  Lifter(mlir::ModuleOp host, mlir::RewriterBase &rewriter);

  struct Outcome {
    /// Empty if the operation was lifted.
    std::string refusal;
    /// How many array operations were absorbed into the kernel.
    unsigned numFused = 0;
    /// Array expressions that the kernel needs in memory.
    llvm::SmallVector<mlir::Operation *> materialized = {};
  };

  /// Lifts a liftable intrinsic or an hlfir.elemental, which users know as
  /// `name`, or leaves the program's meaning and form to Flang.
  Outcome lift(mlir::Operation *op, llvm::StringRef name);

  /// Gives the users of hlfir.shape_of on `transpose` its extents instead, so
  /// that they do not keep it alive.
  void resolveShapeQueries(mlir::Operation *transpose);

private:
  mlir::SymbolRefAttr addKernel(mlir::Operation *function,
                                llvm::StringRef name);
  void eraseIfUnused(mlir::Operation *op);

  mlir::ModuleOp host;
  mlir::ModuleOp kernels;
  mlir::RewriterBase &rewriter;
  mlir::SymbolTable symbols;
  fir::KindMapping kinds;
  unsigned numKernels = 0;
};

} // namespace ferry

#endif // FERRY_CONVERSION_HLFIRTOLINALG_LIFTER_H
