//===- ArrayKernel.cpp - What a fused kernel computes ---------------------===//

#include "ferry/Analysis/ArrayKernel.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace ferry;

Type Access::getElementType() const {
  return cast<ShapedType>(tensor.getType()).getElementType();
}

static SmallVector<unsigned> getLoops(AffineMap map) {
  return llvm::map_to_vector(llvm::seq(map.getNumResults()),
                             [&](unsigned i) { return map.getDimPosition(i); });
}

static Value getYielded(linalg::GenericOp op, unsigned index) {
  return op.getBody()->getTerminator()->getOperand(index);
}

static bool isIdentity(Value value, Combiner combiner) {
  Attribute constant;
  return matchPattern(value, m_Constant(&constant)) &&
         constant == getIdentity(combiner, value.getType());
}

static bool dependsOn(Value value, Value source) {
  SetVector<Operation *> users;
  getForwardSlice(source, &users);
  return value == source || users.contains(value.getDefiningOp());
}

static LogicalResult matchAccumulators(linalg::GenericOp nest,
                                       ArrayKernel &kernel) {
  auto runningValues = nest.getRegionOutputArgs();
  for (auto [i, running] : llvm::enumerate(runningValues)) {
    std::optional<Step> step = matchStep(running, getYielded(nest, i));
    auto isCarried = [&](Value other) {
      return dependsOn(step->term, other) ||
             (step->mask && dependsOn(step->mask, other));
    };
    if (!step || llvm::any_of(runningValues, isCarried))
      return nest.emitError("kernel has an unknown kind of reduction");
    auto fill = nest.getOutputs()[i].getDefiningOp<linalg::FillOp>();
    if (!fill || !isIdentity(fill.value(), step->combiner))
      return nest.emitError("reduction does not start from its identity");
    kernel.accumulators.push_back({*step});
  }
  return success();
}

/// Looks for `select(first == identity, <anything>, first)`.
static void markFallbacks(ArrayKernel &kernel) {
  const Accumulator &first = kernel.accumulators.front();
  Value result = kernel.result;
  if (auto narrowing = result.getDefiningOp<arith::TruncFOp>())
    result = narrowing.getIn();
  auto select = result.getDefiningOp<arith::SelectOp>();
  if (!select || select.getFalseValue() != first.result)
    return;
  auto test = select.getCondition().getDefiningOp<arith::CmpFOp>();
  if (!test || test.getPredicate() != arith::CmpFPredicate::OEQ ||
      test.getLhs() != first.result ||
      !isIdentity(test.getRhs(), first.combiner))
    return;
  for (Accumulator &other : llvm::drop_begin(kernel.accumulators))
    other.isFallback = true;
}

static LogicalResult matchEpilogue(linalg::GenericOp epilogue,
                                   linalg::GenericOp nest,
                                   ArrayKernel &kernel) {
  if (!llvm::all_of(epilogue.getIndexingMapsArray(),
                    [](AffineMap map) { return map.isIdentity(); }) ||
      !epilogue.getRegionOutputArgs().front().use_empty())
    return epilogue.emitError("kernel's epilogue is not elementwise");
  for (auto [input, element] :
       llvm::zip(epilogue.getInputs(), epilogue.getRegionInputArgs())) {
    if (input.getDefiningOp() != nest)
      return epilogue.emitError("kernel has more than one loop nest");
    kernel.accumulators[cast<OpResult>(input).getResultNumber()].result =
        element;
  }
  kernel.result = getYielded(epilogue, 0);
  markFallbacks(kernel);
  return success();
}

FailureOr<ArrayKernel> ArrayKernel::match(FunctionOpInterface function) {
  linalg::GenericOp last;
  if (function.getFunctionBody().hasOneBlock() && function.getNumResults() == 1)
    last = function.front()
               .getTerminator()
               ->getOperand(0)
               .getDefiningOp<linalg::GenericOp>();
  if (!last)
    return function.emitError("kernel must return one linalg.generic's result");

  linalg::GenericOp nest = last;
  if (last.isAllParallelLoops() && last.getNumDpsInputs() > 0)
    if (auto producer = last.getInputs()[0].getDefiningOp<linalg::GenericOp>();
        producer && !producer.isAllParallelLoops())
      nest = producer;
  if (!cast<linalg::LinalgOp>(*nest).hasOnlyProjectedPermutations() ||
      nest.hasIndexSemantics() || nest.getNumLoops() == 0 ||
      !llvm::all_equal(ArrayRef(nest.getIndexingMapsArray())
                           .take_back(nest.getNumDpsInits())))
    return nest.emitError("kernel must index its tensors by whole loops");

  ArrayKernel kernel;
  kernel.function = function;
  kernel.body = nest.getBody();
  kernel.staticExtents.assign(nest.getNumLoops(), ShapedType::kDynamic);
  for (utils::IteratorType iterator : nest.getIteratorTypesArray())
    kernel.isReduction.push_back(iterator == utils::IteratorType::reduction);
  kernel.output = {function.getArguments().back(),
                   getLoops(nest.getIndexingMapsArray().back())};
  for (OpOperand *input : nest.getDpsInputOperands()) {
    auto tensor = dyn_cast<BlockArgument>(input->get());
    if (!tensor || !isa<RankedTensorType>(tensor.getType()))
      return nest.emitError("kernel has more than one loop nest");
    kernel.inputs.push_back({tensor,
                             getLoops(nest.getMatchingIndexingMap(input)),
                             nest.getMatchingBlockArgument(input)});
  }
  for (const Access &access : llvm::concat<const Access>(
           ArrayRef(kernel.inputs), ArrayRef(kernel.output)))
    for (auto [loop, extent] :
         llvm::zip(access.loops,
                   cast<ShapedType>(access.tensor.getType()).getShape()))
      if (ShapedType::isStatic(extent))
        kernel.staticExtents[loop] = extent;

  if (last.getNumResults() != 1)
    return last.emitError("kernel must have one output");
  if (nest.isAllParallelLoops()) {
    if (!nest.getRegionOutputArgs().front().use_empty())
      return nest.emitError("kernel reads its output");
    kernel.result = getYielded(nest, 0);
    return kernel;
  }
  if (failed(matchAccumulators(nest, kernel)) ||
      (nest != last && failed(matchEpilogue(last, nest, kernel))))
    return failure();
  return kernel;
}

std::optional<MatrixProduct> ArrayKernel::asMatrixProduct() const {
  if (getNumLoops() != 3 || output.loops.size() != 2 || inputs.size() != 2 ||
      accumulators.size() != 1)
    return std::nullopt;
  const Accumulator &sum = accumulators.front();
  Operation *multiply = sum.term.getDefiningOp();
  if (sum.combiner != Combiner::Sum || sum.mask ||
      !isa_and_present<arith::MulIOp, arith::MulFOp, complex::MulOp>(multiply))
    return std::nullopt;

  // bfloat16 is summed in f32 and rounded once; other types need no epilogue.
  Type type = output.getElementType();
  SmallVector<Value, 2> factors = multiply->getOperands();
  if (type.isBF16()) {
    auto narrowing = result ? result.getDefiningOp<arith::TruncFOp>() : nullptr;
    if (!narrowing || narrowing.getIn() != sum.result || !sum.getType().isF32())
      return std::nullopt;
    for (Value &factor : factors)
      if (auto widening = factor.getDefiningOp<arith::ExtFOp>())
        factor = widening.getIn();
  } else if (result) {
    return std::nullopt;
  }

  MatrixProduct product{};
  product.m = output.loops[1];
  product.n = output.loops[0];
  product.k = 3 - product.m - product.n;
  product.a = inputs[0].uses(product.m) ? 0 : 1;
  product.b = 1 - product.a;
  auto isFactor = [&](const Access &input, unsigned loop) {
    return input.loops.size() == 2 && input.uses(loop) &&
           input.uses(product.k) && input.getElementType() == type &&
           llvm::is_contained(factors, input.element);
  };
  if (!isFactor(inputs[product.a], product.m) ||
      !isFactor(inputs[product.b], product.n))
    return std::nullopt;
  return product;
}
