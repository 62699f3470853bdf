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
  /// The host's value for each argument before the outputs.
  llvm::SmallVector<mlir::Value> inputs;
  /// The inputs that are read in any but array element order.
  llvm::DenseSet<mlir::Value> reordered;
  /// The host's array operations that the kernel replaces, consumers first.
  llvm::SetVector<mlir::Operation *> absorbed;
};

/// Whether a kernel can compute `op` as part of its consumer.
bool isAbsorbable(mlir::Operation *op);

/// Builds one kernel and leaves the host alone, so giving up costs nothing.
/// Functions that can fail return null, after which `getRefusal` says why.
class KernelBuilder : public mlir::ImplicitLocOpBuilder {
public:
  KernelBuilder(mlir::Location loc, mlir::SymbolTable &symbols);

  /// The tensor for a host array, with the operations that produce it, back to
  /// values that are inputs already. A scalar stays one.
  mlir::Value liftArray(mlir::Value array);
  /// Likewise, for a use that does not take the elements in order.
  mlir::Value liftReordered(mlir::Value array);
  /// The argument for a host array or scalar, however it is produced.
  mlir::Value addInput(mlir::Value value, mlir::Type type = {});
  /// An argument for a result of the host type `type`.
  mlir::Value addOutput(mlir::Type type);
  /// Makes later reads of the host's `variable` see `tensor`.
  void define(mlir::Value variable, mlir::Value tensor);
  /// How many reads so far were of arrays that had been read or defined before
  /// the last call of this function, with elements in order both times.
  unsigned takeSharedReads();

  /// The extents of a host array as i64, in the tensor's order of dimensions.
  std::optional<llvm::SmallVector<mlir::Value>> liftExtents(mlir::Value array);
  mlir::Value createPositions(mlir::ValueRange extents,
                              llvm::ArrayRef<int64_t> shape);
  /// A tensor of `elementType` with the extents of `tensor`.
  mlir::Value createEmptyLike(mlir::Value tensor, mlir::Type elementType);
  /// A tensor shaped as `like`, whose elements `combine` makes from those of
  /// `operands`. A scalar operand is the same everywhere.
  mlir::Value
  createMap(mlir::ValueRange operands, mlir::Value like, mlir::Type elementType,
            llvm::function_ref<mlir::Value(mlir::ImplicitLocOpBuilder &,
                                           mlir::ValueRange)>
                combine);

  /// Copies each elementwise result, or scalar, into its output.
  LiftedKernel finishWithCopies(mlir::ValueRange results,
                                mlir::ValueRange outputs);
  LiftedKernel finish(mlir::ValueRange results);

  /// Counts one scalar operation, and refuses if there are too many.
  bool countOperation();
  std::nullptr_t refuse(const llvm::Twine &reason);
  const std::string &getRefusal() const { return refusal; }

  /// The host's, for finding elemental functions.
  mlir::SymbolTable &symbols;
  /// Whether the kernel can still take in a matmul, and be its epilogue.
  bool takesProduct = false;

private:
  mlir::Value liftVariable(mlir::Value array);
  mlir::Value liftTranspose(mlir::Value source);
  mlir::Value liftShift(mlir::Operation *op);
  mlir::Value shift(mlir::Value tensor, unsigned dimension, mlir::Value amount,
                    mlir::Value fill);
  std::optional<unsigned> findInput(mlir::Value value,
                                    mlir::Type type = {}) const;

  LiftedKernel kernel;
  llvm::DenseMap<mlir::Value, mlir::Value> tensors;
  llvm::SmallVector<std::pair<mlir::Value, mlir::Value>> definitions;
  llvm::SmallVector<mlir::Value> earlierReads, recentReads;
  bool isReordering = false;
  unsigned numOperations = 0;
  std::string refusal;
};

/// Whether `index` names the element at an elemental's `position`.
bool isAtPosition(mlir::Value index, mlir::Value position);

/// The tensor for an hlfir.matmul whose operands have its element type.
mlir::Value liftProduct(KernelBuilder &kernel, mlir::Operation *matmul);

/// The tensor for an hlfir.elemental.
mlir::Value liftElemental(KernelBuilder &kernel, mlir::Operation *elemental);

} // namespace ferry

#endif // FERRY_CONVERSION_HLFIRTOLINALG_KERNELBUILDER_H
