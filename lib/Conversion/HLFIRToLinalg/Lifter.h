//===- Lifter.h - Replacing array operations with launches ------*- C++ -*-===//

#ifndef FERRY_CONVERSION_HLFIRTOLINALG_LIFTER_H
#define FERRY_CONVERSION_HLFIRTOLINALG_LIFTER_H

#include "../HostSupport.h"
#include "KernelBuilder.h"

#include "mlir/IR/PatternMatch.h"

namespace ferry {

struct Outcome {
  /// The refusal of what needs no kernel: Flang already makes it inline code.
  static constexpr const char *isInline = "it is small";

  /// Empty if the operation was lifted.
  std::string refusal;
  /// How many array operations were absorbed into the kernel.
  unsigned numFused = 0;
  /// Array expressions that the kernel needs in memory.
  llvm::SmallVector<mlir::Operation *> materialized = {};
};

/// Each function here either lifts, or leaves the program's meaning to Flang.
class Lifter {
public:
  /// `rewriter` is told of every operation that is erased.
  Lifter(mlir::ModuleOp host, mlir::SymbolTable &symbols,
         mlir::RewriterBase &rewriter);

  /// Lifts an intrinsic, an operation that `isAbsorbable`, or an assignment of
  /// a variable or a scalar. Users know it as `name`.
  Outcome lift(mlir::Operation *op, llvm::StringRef name);

  Outcome liftWhere(hlfir::WhereOp where);

  /// Lifts `first`, an array assignment or a reduction, in one pass with as
  /// many of its kind as follow it and share an array. Returns where they
  /// stood, or nothing if none follows.
  llvm::SmallVector<mlir::Location> liftWithNeighbours(mlir::Operation *first);

private:
  struct Statements;

  HostBuilder getBuilder(mlir::Operation *op, llvm::StringRef name) {
    return {op, name, kinds, symbols};
  }
  void launch(HostBuilder &b, LiftedKernel &kernel, mlir::ValueRange inputs,
              mlir::ValueRange outputs);
  void launchCopy(HostBuilder &b, mlir::Value from, mlir::Value to);

  bool liftAssignments(llvm::ArrayRef<mlir::Operation *> assignments,
                       bool commit);
  bool liftReductions(llvm::ArrayRef<mlir::Operation *> reductions,
                      bool commit);
  /// Launches before `point` if tests at run time allow. Returns whether they
  /// failed, or null if none is needed.
  mlir::Value launchStatements(Statements &statements, mlir::Operation *point,
                               llvm::StringRef name);

  mlir::ModuleOp host;
  mlir::ModuleOp kernels;
  mlir::RewriterBase &rewriter;
  mlir::SymbolTable &symbols;
  fir::KindMapping kinds;
  size_t numKernels;
};

} // namespace ferry

#endif // FERRY_CONVERSION_HLFIRTOLINALG_LIFTER_H
