//===- Guards.h - When a value in a kernel matters --------------*- C++ -*-===//
//
// A kernel's body has no branches: masks, `where` and `if` become selects. A
// value that only reaches one side of a select must not trap or raise an IEEE
// flag when the other side is taken, so back ends need the conditions back.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_ANALYSIS_GUARDS_H
#define FERRY_ANALYSIS_GUARDS_H

#include "mlir/IR/Block.h"

namespace ferry {

struct Condition {
  mlir::Value value;
  bool isTrue;

  bool operator==(const Condition &other) const {
    return value == other.value && isTrue == other.isTrue;
  }
};

/// A value matters only if all of these hold.
using Guard = llvm::SmallVector<Condition, 2>;
using Guards = llvm::DenseMap<mlir::Value, Guard>;

/// Adds the guard of each value that `block` uses.
void addGuards(mlir::Block &block, Guards &guards);

} // namespace ferry

#endif // FERRY_ANALYSIS_GUARDS_H
