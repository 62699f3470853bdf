//===- Intrinsics.h - The reducing intrinsics in the host -------*- C++ -*-===//

#ifndef FERRY_CONVERSION_HLFIRTOLINALG_INTRINSICS_H
#define FERRY_CONVERSION_HLFIRTOLINALG_INTRINSICS_H

#include "../HostSupport.h"

namespace ferry {

/// A call of a reducing intrinsic, with its arguments or nulls.
struct Reduction {
  static std::optional<Reduction> match(mlir::Operation *op);

  bool isLocation() const { return name.ends_with("loc"); }
  /// Whether the kernel gives a position that the host turns into subscripts.
  bool givesSubscripts() const { return isLocation() && !dim; }

  mlir::Operation *op;
  llvm::StringRef name;
  mlir::Value array, dim = {}, mask = {};
  /// The value to find, or the second vector of a dot product.
  mlir::Value other = {};
  mlir::Value back = {};
};

/// The name of a reduction or `matmul`; "" for any other operation.
llvm::StringRef getIntrinsicName(mlir::Operation *op);

/// Stops the program unless the operands of the intrinsic `op`, but for a mask,
/// conform. Returns the extents of its result.
Extents checkShapes(HostBuilder &b, mlir::Operation *op);
void checkMask(HostBuilder &b, const Reduction &reduction);

/// Stores in `variable` the subscripts of the element of `reduction.array` at
/// `position`, which counts from 1; or zeros if it is 0.
void storeSubscripts(HostBuilder &b, const Reduction &reduction,
                     mlir::Value position, mlir::Value variable);

/// The packed matrix product takes one type, so converts operands beforehand.
void convertMatrixOperands(HostBuilder &b, hlfir::MatmulOp matmul);

} // namespace ferry

#endif // FERRY_CONVERSION_HLFIRTOLINALG_INTRINSICS_H
