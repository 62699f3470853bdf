//===- KernelBuilder.h - Array expressions as tensors -----------*- C++ -*-===//

#ifndef FERRY_CONVERSION_HLFIRTOLINALG_KERNELBUILDER_H
#define FERRY_CONVERSION_HLFIRTOLINALG_KERNELBUILDER_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/SetVector.h"

namespace ferry {

/// A kernel that is not yet part of any module.
struct LiftedKernel {
  mlir::OwningOpRef<mlir::func::FuncOp> function;
  /// The host's value for each argument but the last.
  llvm::SmallVector<mlir::Value> inputs;
  /// The host's array operations that the kernel replaces, consumers first.
  llvm::SetVector<mlir::Operation *> absorbed;
};

/// Builds one kernel and leaves the host alone, so giving up costs nothing.
/// Functions that can fail return null, after which `getRefusal` says why.
class KernelBuilder : public mlir::ImplicitLocOpBuilder {
public:
  explicit KernelBuilder(mlir::Location loc);

  /// The tensor for a host array, with the elementwise operations and
  /// transposes that produce it, back to values that are inputs already.
  mlir::Value liftArray(mlir::Value array);
  /// The argument for a host array or scalar, however it is produced.
  mlir::Value addInput(mlir::Value value);
  /// The last argument, for a result of the host type `type`.
  mlir::Value addOutput(mlir::Type type);

  /// A tensor of `elementType` with the extents of `tensor`.
  mlir::Value createEmptyLike(mlir::Value tensor, mlir::Type elementType);

  /// Copies the elementwise result `tensor` into the output, of `hostType`.
  LiftedKernel finishWithCopy(mlir::Value tensor, mlir::Type hostType);
  LiftedKernel finish(mlir::Value result);

  std::nullptr_t refuse(const llvm::Twine &reason);
  const std::string &getRefusal() const { return refusal; }

private:
  class ElementalLifter;
  mlir::Value createCopy(mlir::Value source, mlir::AffineMap sourceMap,
                         mlir::Value destination);

  LiftedKernel kernel;
  llvm::DenseMap<mlir::Value, mlir::Value> arguments;
  llvm::DenseMap<mlir::Value, mlir::Value> tensors;
  unsigned numOperations = 0;
  std::string refusal;
};

} // namespace ferry

#endif // FERRY_CONVERSION_HLFIRTOLINALG_KERNELBUILDER_H
