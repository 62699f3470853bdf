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
      FailureOr<linalg::ElementwiseOpFusionResult> fused =
          linalg::fuseElementwiseOps(rewriter, input);
      if (failed(fused))
        continue;
      rewriter.replaceOp(consumer, fused->fusedOp->getResults().take_back(
                                       consumer.getNumResults()));
      return success();
    }
    return failure();
  }
};

struct FuseElementwise : ferry::impl::FuseElementwiseBase<FuseElementwise> {
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet set(context);
    set.add<FuseProducer>(context);
    linalg::populateEraseUnusedOperandsAndResultsPatterns(set);
    // Extents of intermediate tensors must not keep their producers alive.
    memref::populateResolveRankedShapedTypeResultDimsPatterns(set);
    patterns = std::move(set);
    return success();
  }

  void runOnOperation() override {
    // Folding `sum(0 * a)` would leave no step to recognise.
    auto config = GreedyRewriteConfig().enableFolding(false);
    if (failed(applyPatternsGreedily(getOperation(), patterns, config)))
      return signalPassFailure();
    IRRewriter rewriter(&getContext());
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, getOperation());
  }

  FrozenRewritePatternSet patterns;
};

} // namespace
