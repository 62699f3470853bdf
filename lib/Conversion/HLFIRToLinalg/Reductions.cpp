//===- Reductions.cpp - Kernels for the reducing intrinsics ---------------===//
//
// Each becomes a linalg.generic that steps its accumulators, followed by an
// elementwise epilogue where the accumulator is not the result already.
//
//===----------------------------------------------------------------------===//

#include "Reductions.h"
#include "ScalarOps.h"

#include "flang/Optimizer/Builder/HLFIRTools.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace ferry;

namespace {

struct Nest {
  SmallVector<Value> inputs;
  SmallVector<AffineMap> inputMaps;
  /// The loops that it leaves out are the reductions.
  AffineMap outputMap;
  Combiner combiner;
  /// Gives the term, as `type`, and its mask or null, from the input elements.
  function_ref<std::pair<Value, Value>(ImplicitLocOpBuilder &, ValueRange,
                                       Type type)>
      buildTerm;
};

/// What a real extremum has met. The greatest that applies is kept.
enum Seen : uint8_t { SeenOnlyNaN = 1, SeenNumber = 2 };

} // namespace

static Value buildInteger(ImplicitLocOpBuilder &b, Type type, int64_t value) {
  return arith::ConstantIntOp::create(b, type, value);
}

static Value buildSeen(ImplicitLocOpBuilder &b, Value term, Type type) {
  Value isNumber =
      arith::CmpFOp::create(b, arith::CmpFPredicate::ORD, term, term);
  return arith::SelectOp::create(b, isNumber, buildInteger(b, type, SeenNumber),
                                 buildInteger(b, type, SeenOnlyNaN));
}

/// An extremum that never left its infinity is that infinity if the array held
/// it, NaN if the array held only NaNs, and -huge or huge if it was empty.
static Value finishExtremum(ImplicitLocOpBuilder &b, Combiner combiner,
                            Value best, Value seen, FloatType resultType) {
  auto type = cast<FloatType>(best.getType());
  auto constant = [&](const APFloat &value) -> Value {
    return arith::ConstantFloatOp::create(b, type, value);
  };
  auto hasSeen = [&](Seen what) -> Value {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, seen,
                                 buildInteger(b, seen.getType(), what));
  };
  APFloat huge = APFloat::getLargest(resultType.getFloatSemantics(),
                                     combiner == Combiner::Max);
  bool losesInfo = false;
  huge.convert(type.getFloatSemantics(), APFloat::rmTowardZero, &losesInfo);

  Value noNumber = arith::SelectOp::create(
      b, hasSeen(SeenOnlyNaN),
      constant(APFloat::getQNaN(type.getFloatSemantics())), constant(huge));
  Value fallback =
      arith::SelectOp::create(b, hasSeen(SeenNumber), best, noNumber);
  Value isIdentity = arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, best,
                                           buildIdentity(b, combiner, type));
  return arith::SelectOp::create(b, isIdentity, fallback, best);
}

static LiftedKernel buildNest(KernelBuilder &b, Operation *op,
                              const Nest &nest) {
  Value output = b.addOutput(op->getResult(0).getType());
  Type resultType = getElementTypeOrSelf(output);
  // Eight bits of precision would stop a sum of ones at 256.
  Type type = resultType.isBF16() ? b.getF32Type() : resultType;
  bool isRealExtremum =
      isa<FloatType>(type) &&
      (nest.combiner == Combiner::Max || nest.combiner == Combiner::Min);
  bool needsEpilogue = isRealExtremum || type != resultType;

  SmallVector<Value> inits;
  auto addAccumulator = [&](Combiner combiner, Type element) {
    Value tensor = needsEpilogue ? b.createEmptyLike(output, element) : output;
    inits.push_back(
        linalg::FillOp::create(b, buildIdentity(b, combiner, element), tensor)
            .result());
  };
  addAccumulator(nest.combiner, type);
  if (isRealExtremum)
    addAccumulator(Combiner::Max,
                   b.getIntegerType(type.getIntOrFloatBitWidth()));

  SmallVector<AffineMap> maps = nest.inputMaps;
  maps.append(inits.size(), nest.outputMap);
  SmallVector<utils::IteratorType> iterators;
  for (unsigned loop : llvm::seq(nest.outputMap.getNumDims()))
    iterators.push_back(nest.outputMap.isFunctionOfDim(loop)
                            ? utils::IteratorType::parallel
                            : utils::IteratorType::reduction);
  auto buildBody = [&](OpBuilder &builder, Location loc, ValueRange elements) {
    ImplicitLocOpBuilder body(loc, builder);
    auto [term, mask] = nest.buildTerm(body, elements, type);
    ValueRange running = elements.take_back(inits.size());
    SmallVector<Value> next{
        buildStep(body, nest.combiner, running[0], term, getKernelFlags(op))};
    if (isRealExtremum)
      next.push_back(buildStep(body, Combiner::Max, running[1],
                               buildSeen(body, term, running[1].getType())));
    if (mask)
      for (auto [value, previous] : llvm::zip(next, running))
        value = arith::SelectOp::create(body, mask, value, previous);
    linalg::YieldOp::create(body, next);
  };
  auto reduction =
      linalg::GenericOp::create(b, ValueRange(inits).getTypes(), nest.inputs,
                                inits, maps, iterators, buildBody);
  if (!needsEpilogue)
    return b.finish(reduction.getResult(0));

  unsigned rank = nest.outputMap.getNumResults();
  auto epilogue = linalg::GenericOp::create(
      b, output.getType(), reduction.getResults(), output,
      SmallVector<AffineMap>(inits.size() + 1, b.getMultiDimIdentityMap(rank)),
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel),
      [&](OpBuilder &builder, Location loc, ValueRange elements) {
        ImplicitLocOpBuilder body(loc, builder);
        Value result = elements[0];
        if (isRealExtremum)
          result = finishExtremum(body, nest.combiner, result, elements[1],
                                  cast<FloatType>(resultType));
        linalg::YieldOp::create(body,
                                buildConversion(body, result, resultType));
      });
  return b.finish(epilogue.getResult(0));
}

std::optional<LiftedKernel>
ferry::liftReduction(KernelBuilder &b, Operation *op,
                     const ArrayReduction &reduction) {
  Value array = b.liftArray(reduction.array);
  if (!array)
    return std::nullopt;
  unsigned rank = cast<ShapedType>(array.getType()).getRank();
  AffineMap identity = b.getMultiDimIdentityMap(rank);

  Nest nest{{array}, {identity}, {}, reduction.combiner, {}};
  Value mask;
  if (reduction.mask) {
    mask = b.liftArray(reduction.mask);
    if (!mask)
      return std::nullopt;
    if (isa<TensorType>(mask.getType())) {
      nest.inputs.push_back(mask);
      nest.inputMaps.push_back(identity);
    }
  }
  nest.outputMap = reduction.dim
                       ? identity.dropResult(rank - 1 - *reduction.dim)
                       : AffineMap::get(rank, 0, b.getContext());
  auto buildTerm = [&](ImplicitLocOpBuilder &body, ValueRange elements,
                       Type type) {
    Value logical = nest.inputs.size() == 2 ? elements[1] : mask;
    return std::pair(buildConversion(body, elements[0], type),
                     logical ? buildIsTrue(body, logical) : Value());
  };
  nest.buildTerm = buildTerm;
  return buildNest(b, op, nest);
}

/// An operand whose elements are each used many times is computed beforehand,
/// and only its transposes are left to the kernel.
static Value liftReusedOperand(KernelBuilder &b, Value operand) {
  Value source = operand;
  while (auto transpose = source.getDefiningOp<hlfir::TransposeOp>())
    source = transpose.getArray();
  return b.addInput(source) ? b.liftArray(operand) : nullptr;
}

std::optional<LiftedKernel> ferry::liftContraction(KernelBuilder &b,
                                                   Operation *op) {
  Type resultType = hlfir::getFortranElementType(op->getResult(0).getType());
  if (isa<fir::LogicalType>(resultType)) {
    b.refuse("its operands are logical");
    return std::nullopt;
  }
  bool hasRows = hlfir::Entity(op->getOperand(0)).getRank() == 2;
  bool hasColumns = hlfir::Entity(op->getOperand(1)).getRank() == 2;
  auto lift = [&](Value operand, bool isReused) {
    return isReused ? liftReusedOperand(b, operand) : b.liftArray(operand);
  };
  Value lhs = lift(op->getOperand(0), hasColumns);
  Value rhs = lhs ? lift(op->getOperand(1), hasRows) : nullptr;
  if (!rhs)
    return std::nullopt;

  // c(m,n) = a(m,k) * b(k,n), less the loops that a vector lacks.
  unsigned loops = 0;
  auto addLoop = [&](bool exists) {
    return exists ? b.getAffineDimExpr(loops++) : AffineExpr();
  };
  AffineExpr n = addLoop(hasColumns), k = addLoop(true), m = addLoop(hasRows);
  auto getMap = [&](AffineExpr slow, AffineExpr fast) {
    SmallVector<AffineExpr, 2> present{slow, fast};
    llvm::erase(present, AffineExpr());
    return AffineMap::get(loops, 0, present, b.getContext());
  };
  auto buildTerm = [&](ImplicitLocOpBuilder &body, ValueRange elements,
                       Type type) {
    Value x = elements[0];
    if (isa<hlfir::DotProductOp>(op) && isa<ComplexType>(x.getType()))
      x = complex::ConjOp::create(body, x);
    x = buildConversion(body, x, type);
    Value y = buildConversion(body, elements[1], type);
    return std::pair(buildMultiply(body, x, y, getKernelFlags(op)), Value());
  };
  return buildNest(b, op,
                   {{lhs, rhs},
                    {getMap(k, m), getMap(n, k)},
                    getMap(n, m),
                    Combiner::Sum,
                    buildTerm});
}
