//===- HLFIRToLinalg.cpp - Choosing what to lift --------------------------===//
//
// Expects HLFIR as Flang's lowering leaves it. Visits each function's array
// operations from last to first, so that a consumer absorbs its producers
// before they are considered alone, and reports what became of each.
//
//===----------------------------------------------------------------------===//

#include "Lifter.h"

#include "ferry/Conversion/Passes.h"
#include "ferry/Dialect/FerryOps.h"

#include "flang/Optimizer/Dialect/CUF/CUFOps.h"
#include "flang/Optimizer/HLFIR/HLFIROps.h"
#include "flang/Optimizer/HLFIR/Passes.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/OpenACC/OpenACC.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/CSE.h"

namespace ferry {
#define GEN_PASS_DEF_HLFIRTOLINALG
#include "ferry/ConversionPasses.h.inc"
} // namespace ferry

using namespace mlir;
using namespace ferry;

static bool isLiftable(Operation *op) { return !getLiftableName(op).empty(); }

/// Why no kernel can be launched from where `op` stands, or "".
static StringRef whyNotHere(Operation *op) {
  for (Operation *parent = op; (parent = parent->getParentOp());) {
    if (isa<omp::WorkshareOp, omp::WorkdistributeOp>(parent))
      return "OpenMP shares out its work";
    if (isa<hlfir::OrderedAssignmentTreeOpInterface>(parent))
      return "it is inside a where or a forall";
    auto target = dyn_cast<omp::DeclareTargetInterface>(parent);
    if (isa<omp::TargetOp, ACC_COMPUTE_CONSTRUCT_OPS, cuf::KernelOp>(parent) ||
        (target && target.isDeclareTarget()) ||
        parent->hasAttr(cuf::getProcAttrName()))
      return "it is in code for a device";
  }
  return "";
}

static bool readsTranspose(Operation *op) {
  auto elemental = dyn_cast_if_present<hlfir::ElementalOp>(op);
  if (!elemental)
    return isa_and_present<hlfir::TransposeOp>(op);
  return llvm::any_of(elemental.getBody()->getOps<hlfir::ApplyOp>(),
                      [](hlfir::ApplyOp apply) {
                        return readsTranspose(apply.getExpr().getDefiningOp());
                      });
}

/// Whether Flang would compute `op` inside a consumer that we have left to it.
static bool isInlinedByFlang(Operation *op) {
  return llvm::any_of(op->getUsers(), [](Operation *user) {
    return isa<hlfir::ApplyOp>(user) ||
           (isLiftable(user) && !isa<hlfir::MatmulOp>(user));
  });
}

namespace {

struct Report {
  Location loc;
  bool passed;
  std::string message;
};

class FunctionLifter : RewriterBase::Listener {
public:
  explicit FunctionLifter(ModuleOp host)
      : rewriter(host.getContext(), this), lifter(host, rewriter) {}

  void run(func::FuncOp function);

private:
  void notifyOperationErased(Operation *op) override { pending.erase(op); }
  void visit(Operation *op);
  void lift(Operation *op, StringRef name);
  void miss(Location loc, StringRef name, StringRef reason) {
    reports.push_back(
        {loc, false, (name + " is left to Flang: " + reason).str()});
  }

  IRRewriter rewriter;
  Lifter lifter;
  /// The operations that are neither visited nor erased.
  DenseSet<Operation *> pending;
  SmallVector<Report> reports;
};

} // namespace

void FunctionLifter::lift(Operation *op, StringRef name) {
  Location loc = op->getLoc();
  if (StringRef reason = whyNotHere(op); !reason.empty())
    return miss(loc, name, reason);
  Lifter::Outcome outcome = lifter.lift(op, name);
  if (!outcome.refusal.empty())
    return miss(loc, name, outcome.refusal);

  // The operands of matmul, which it does not absorb.
  for (Operation *producer : outcome.materialized)
    if (isa_and_present<hlfir::ElementalOp>(producer))
      lift(producer, "elementwise");
  std::string message = (name + " runs as a kernel").str();
  if (unsigned count = outcome.numFused)
    message += llvm::formatv(", fused with {0} array operation{1}", count,
                             count == 1 ? "" : "s");
  reports.push_back({loc, true, message});
}

void FunctionLifter::visit(Operation *op) {
  if (isa<hlfir::ElementalOp, hlfir::TransposeOp>(op)) {
    if (!isInlinedByFlang(op) && readsTranspose(op))
      lift(op, "transpose");
  } else if (isLiftable(op)) {
    lift(op, getLiftableName(op));
  } else {
    miss(op->getLoc(), op->getName().stripDialect(), "it has no kernel");
  }
}

void FunctionLifter::run(func::FuncOp function) {
  // Lowering repeats a section for each mention, which would read it twice.
  if (function
          .walk([](Operation *op) {
            return isLiftable(op) ? WalkResult::interrupt()
                                  : WalkResult::advance();
          })
          .wasInterrupted()) {
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, function);
  }

  SmallVector<Operation *> operations;
  function.walk([&](Operation *op) {
    if (isLiftable(op) ||
        isa<hlfir::ElementalOp, hlfir::AllOp, hlfir::AnyOp, hlfir::CountOp,
            hlfir::MaxlocOp, hlfir::MinlocOp, hlfir::CShiftOp, hlfir::EOShiftOp,
            hlfir::ReshapeOp>(op))
      operations.push_back(op);
  });
  pending.insert_range(operations);
  for (Operation *op : operations)
    if (isa<hlfir::TransposeOp>(op))
      lifter.resolveShapeQueries(op);
  for (Operation *op : llvm::reverse(operations))
    if (pending.erase(op))
      visit(op);

  auto options = remark::RemarkOpts::name("lift").category("ferry");
  for (const Report &report : llvm::reverse(reports))
    (report.passed ? remark::passed : remark::missed)(report.loc, options)
        << StringRef(report.message);
  reports.clear();
}

namespace {

struct HLFIRToLinalg : ferry::impl::HLFIRToLinalgBase<HLFIRToLinalg> {
  void getDependentDialects(DialectRegistry &registry) const override {
    HLFIRToLinalgBase::getDependentDialects(registry);
    hlfir::createLowerHLFIROrderedAssignments()->getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp host = getOperation();
    if (failed(exposeOrderedAssignments(host)))
      return signalPassFailure();
    FunctionLifter lifter(host);
    for (auto function : llvm::to_vector(host.getOps<func::FuncOp>()))
      lifter.run(function);
  }

  /// Flang schedules `where` and `forall` by their memory effects, which a
  /// launch would blur. If they hold work for us, have them scheduled first.
  LogicalResult exposeOrderedAssignments(ModuleOp host) {
    WalkResult search = host.walk([](Operation *op) {
      return isLiftable(op) && op->getParentOfType<
                                   hlfir::OrderedAssignmentTreeOpInterface>()
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    });
    if (!search.wasInterrupted())
      return success();
    OpPassManager pipeline(ModuleOp::getOperationName());
    pipeline.addPass(hlfir::createLowerHLFIROrderedAssignments());
    return runPipeline(pipeline, host);
  }
};

} // namespace
