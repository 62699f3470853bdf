//===- MemoryAccess.h - What a loop nest reads and writes -------*- C++ -*-===//

#ifndef FERRY_ANALYSIS_MEMORYACCESS_H
#define FERRY_ANALYSIS_MEMORYACCESS_H

#include "flang/Optimizer/HLFIR/HLFIROps.h"

namespace ferry {

/// One step from a variable towards a part of it.
struct PathStep {
  /// Null for a step through a descriptor.
  hlfir::DesignateOp designate;
  bool isPointer = false;
};

struct MemoryAccess {
  mlir::Operation *op;
  mlir::Value address;
  bool isWrite;
  /// The variable, from before the nest, that the access lies within.
  mlir::Value root;
  /// The access is to what this path names, or to a part of that.
  llvm::SmallVector<PathStep, 2> path;

  bool isWholeVariable() const { return path.empty(); }
};

struct NestAccesses {
  /// Of memory that exists outside the iteration.
  llvm::SmallVector<MemoryAccess, 0> shared;
  /// Of scalar variables that the iteration owns.
  llvm::SmallVector<MemoryAccess, 0> own;
  llvm::SetVector<fir::AllocaOp> temporaries;
  /// Of pure procedures, which may also read what they are not passed.
  llvm::SmallVector<fir::CallOp> calls;
  /// Not empty if some effect is unknown.
  std::string obstacle;
};

NestAccesses collectAccesses(mlir::Operation *nest, mlir::Operation *original,
                             mlir::SymbolTable &symbols);

/// Whether `call` may read `variable` other than through its arguments.
bool mayReadUnseen(fir::CallOp call, mlir::Value variable,
                   mlir::SymbolTable &symbols);

} // namespace ferry

#endif // FERRY_ANALYSIS_MEMORYACCESS_H
