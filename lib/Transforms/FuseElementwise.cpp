//===- FuseElementwise.cpp - One loop nest for each kernel ----------------===//
//
// Lifting gives each Fortran operation its own linalg.generic. This pass folds
// the elementwise ones, transposes included, into their consumers.
//
//===----------------------------------------------------------------------===//

#include "ferry/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace ferry {
#define GEN_PASS_DEF_FUSEELEMENTWISE
#include "ferry/TransformsPasses.h.inc"
} // namespace ferry

using namespace mlir;

namespace {

/// Upstream's own pattern set would also detach each kernel from its output.
struct FuseProducer : OpRewritePattern<linalg::GenericOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(linalg::GenericOp consumer,
                                PatternRewriter &rewriter) const override {
    for (OpOperand *input : consumer.getDpsInputOperands()) {
      if (!linalg::areElementwiseOpsFusable(input))
        continue;
      Operation *producer = input->get().getDefiningOp();
      FailureOr<linalg::ElementwiseOpFusionResult> fused =
          linalg::fuseElementwiseOps(rewriter, input);
      if (failed(fused))
        continue;
      rewriter.replaceOp(consumer, fused->fusedOp->getResults().take_back(
                                       consumer.getNumResults()));
      // Left behind, it would count as a user of its own inputs.
      if (producer->use_empty())
        rewriter.eraseOp(producer);

      return success();
    }
    return failure();
  }
};

struct FuseElementwise : ferry::impl::FuseElementwiseBase<FuseElementwise> {
  LogicalResult initialize(MLIRContext *context) override {
    // A query of its extents would make fusion keep a producer's result, and
    // an unused input may be all that bounds a loop once its user is fused.
    // So each stage adds patterns to the one before.
    for (auto [index, stage] : llvm::enumerate(stages)) {
      RewritePatternSet set(context);
      memref::populateResolveRankedShapedTypeResultDimsPatterns(set);
      if (index > 0)
        set.add<FuseProducer>(context);
      if (index > 1)
        linalg::populateEraseUnusedOperandsAndResultsPatterns(set);
      stage = std::move(set);
    }
    return success();
  }

  void runOnOperation() override {
    // Folding `sum(0 * a)` would leave no step to recognise.
    auto config = GreedyRewriteConfig().enableFolding(false);
    for (const FrozenRewritePatternSet &stage : stages)
      if (failed(applyPatternsGreedily(getOperation(), stage, config)))
        return signalPassFailure();
    IRRewriter rewriter(&getContext());
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, getOperation());
  }

  std::array<FrozenRewritePatternSet, 3> stages;
};

} // namespace
