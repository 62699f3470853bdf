//===- Kernels.h - Ferry's part in compiling one file -----------*- C++ -*-===//

#ifndef FERRY_FRONTEND_KERNELS_H
#define FERRY_FRONTEND_KERNELS_H

#include "ferry/Backend/Backend.h"
#include "ferry/Support/Locations.h"

#include "mlir/IR/BuiltinOps.h"

namespace llvm {
class Module;
} // namespace llvm

namespace ferry {

/// The kernels of one file, from when they leave the host until they rejoin it.
class Kernels {
public:
  struct Remark {
    SourcePosition position;
    bool passed;
    std::string message;
  };

  /// Takes the kernels out of `host`, which is left as plain HLFIR.
  mlir::LogicalResult
  extract(mlir::ModuleOp host,
          llvm::function_ref<void(const Remark &)> onRemark);

  /// Writes each kernel to `<directory>/<source>.<kernel>.mlir`.
  mlir::LogicalResult emit(llvm::StringRef directory, llvm::StringRef source);

  /// Compiles the kernels, and defines in `host` the entries that it calls.
  mlir::LogicalResult link(llvm::Module &host, const HostTarget &target);

private:
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

} // namespace ferry

#endif // FERRY_FRONTEND_KERNELS_H
