//===- Guards.cpp - When a value in a kernel matters ----------------------===//

#include "ferry/Analysis/Guards.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

void ferry::addGuards(Block &block, Guards &guards) {
  for (Operation &op : llvm::reverse(block)) {
    if (op.getNumResults() == 1 && !guards.contains(op.getResult(0)))
      continue;
    Guard own = op.getNumResults() ? guards.lookup(op.getResult(0)) : Guard();
    for (OpOperand &use : op.getOpOperands()) {
      Guard guard = own;
      if (isa<arith::SelectOp>(op) && use.getOperandNumber() > 0)
        guard.push_back({op.getOperand(0), use.getOperandNumber() == 1});
      // What several uses need is what they have in common.
      auto [known, isFirstUse] = guards.try_emplace(use.get(), guard);
      if (!isFirstUse)
        llvm::erase_if(known->second, [&](const Condition &condition) {
          return !llvm::is_contained(guard, condition);
        });
    }
  }
}
