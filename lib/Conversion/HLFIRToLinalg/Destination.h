//===- Destination.h - Where a kernel's result goes -------------*- C++ -*-===//

#ifndef FERRY_CONVERSION_HLFIRTOLINALG_DESTINATION_H
#define FERRY_CONVERSION_HLFIRTOLINALG_DESTINATION_H

#include "../HostSupport.h"

namespace ferry {

/// Emits the launches that define `variable`.
using DefineResult = llvm::function_ref<void(mlir::Value variable)>;

/// The assignment that alone uses the array result of `op`, if a kernel can
/// wait until then and store into its left side.
hlfir::AssignOp findDirectAssignment(mlir::Operation *op);

/// Does the work of `assign`, whose right side has `extents` and reads the
/// variables in `inputs`.
void defineInPlace(HostBuilder &b, hlfir::AssignOp assign,
                   mlir::ValueRange extents, mlir::ValueRange inputs,
                   DefineResult define);

/// A scalar or an hlfir.expr of `type`, defined in new memory.
mlir::Value defineInTemporary(HostBuilder &b, mlir::Type type,
                              mlir::ValueRange extents, DefineResult define);

} // namespace ferry

#endif // FERRY_CONVERSION_HLFIRTOLINALG_DESTINATION_H
