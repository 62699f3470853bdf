//===- ScalarOps.h - FIR's scalars in upstream dialects ---------*- C++ -*-===//

#ifndef FERRY_CONVERSION_HLFIRTOLINALG_SCALAROPS_H
#define FERRY_CONVERSION_HLFIRTOLINALG_SCALAROPS_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace ferry {

/// The type that kernels use for a FIR scalar type, or null if there is none. A
/// logical becomes an integer of its size, which is true if it is not zero.
mlir::Type convertScalarType(mlir::Type type);

/// A FIR scalar type as Fortran spells it.
std::string describeType(mlir::Type type);

/// Fortran's conversion between numeric types.
mlir::Value buildConversion(mlir::ImplicitLocOpBuilder &b, mlir::Value value,
                            mlir::Type type);

mlir::Value buildIsTrue(mlir::ImplicitLocOpBuilder &b, mlir::Value logical);

/// Fortran's `==`, on numbers of any two types.
mlir::Value buildIsEqual(mlir::ImplicitLocOpBuilder &b, mlir::Value lhs,
                         mlir::Value rhs);

mlir::Value buildMultiply(mlir::ImplicitLocOpBuilder &b, mlir::Value lhs,
                          mlir::Value rhs, mlir::arith::FastMathFlags flags);

/// Of the liberties that `op` allows, the one that kernels take: contraction.
mlir::arith::FastMathFlags getKernelFlags(mlir::Operation *op);

/// Makes `value` round, as it must in parentheses, rather than join an FMA.
void forbidContraction(mlir::Value value);

/// Why `convertScalarOp` cannot take `op`, or nothing if it can.
std::optional<std::string> whyNotScalarOp(mlir::Operation *op);

/// Builds the equivalent of `op` on converted `operands`.
mlir::Value convertScalarOp(mlir::ImplicitLocOpBuilder &b, mlir::Operation *op,
                            mlir::ValueRange operands);

} // namespace ferry

#endif // FERRY_CONVERSION_HLFIRTOLINALG_SCALAROPS_H
