//===- Subscripts.h - Telling subscripts apart ------------------*- C++ -*-===//

#ifndef FERRY_ANALYSIS_SUBSCRIPTS_H
#define FERRY_ANALYSIS_SUBSCRIPTS_H

#include "MemoryAccess.h"

#include "flang/Optimizer/Dialect/FIROps.h"

#include <map>

namespace ferry {

/// A sum of integer multiples of values, and a constant.
struct LinearForm {
  llvm::SmallMapVector<mlir::Value, int64_t, 2> terms = {};
  int64_t constant = 0;

  LinearForm plus(const LinearForm &other, int64_t times = 1) const;
};

/// The range that one subscript covers in an iteration.
struct SubscriptRange {
  /// Any of these is a bound. There are none if the subscript is not linear.
  llvm::SmallVector<LinearForm, 1> lower, upper;
};

/// Reads subscripts as linear forms in the indices of a nest and in values that
/// the nest does not change.
class Subscripts {
public:
  Subscripts(llvm::ArrayRef<fir::DoLoopOp> loops, const NestAccesses &accesses)
      : loops(loops), accesses(accesses) {}

  const llvm::SmallVector<SubscriptRange> &
  getRanges(hlfir::DesignateOp designate);
  /// Whether no element is in `a` and in `b` in different iterations of `loop`.
  bool areApart(const SubscriptRange &a, const SubscriptRange &b,
                fir::DoLoopOp loop);
  bool isInvariant(mlir::Value value) const;

private:
  std::optional<LinearForm> getForm(mlir::Value value);
  llvm::SmallVector<LinearForm, 1> getBounds(mlir::Value value, bool upper);
  mlir::Value findStoredValue(fir::LoadOp load) const;
  bool areEqualInvariants(mlir::Value a, mlir::Value b) const;
  bool computeInvariance(mlir::Value value) const;
  bool isInside(mlir::Value value) const;

  llvm::ArrayRef<fir::DoLoopOp> loops;
  const NestAccesses &accesses;
  llvm::SmallVector<mlir::Value> invariants;
  mutable llvm::DenseMap<mlir::Value, bool> invariance;
  std::map<mlir::Operation *, llvm::SmallVector<SubscriptRange>> ranges;
};

} // namespace ferry

#endif // FERRY_ANALYSIS_SUBSCRIPTS_H
