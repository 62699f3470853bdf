//===- Combiner.cpp - How a reduction combines its terms ------------------===//

#include "ferry/Analysis/Combiner.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ferry;
using arith::CmpFPredicate;

Attribute ferry::getIdentity(Combiner combiner, Type type) {
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Type part = complex.getElementType();
    return ArrayAttr::get(type.getContext(), {getIdentity(combiner, part),
                                              FloatAttr::get(part, 0.0)});
  }
  bool isExtremum = combiner == Combiner::Max || combiner == Combiner::Min;
  int unit = combiner == Combiner::Product;
  if (auto real = dyn_cast<FloatType>(type))
    return isExtremum ? FloatAttr::get(
                            type, APFloat::getInf(real.getFloatSemantics(),
                                                  combiner == Combiner::Max))
                      : FloatAttr::get(type, unit);
  if (!isExtremum)
    return IntegerAttr::get(type, unit);
  unsigned width = type.getIntOrFloatBitWidth();
  return IntegerAttr::get(type, combiner == Combiner::Max
                                    ? APInt::getSignedMinValue(width)
                                    : APInt::getSignedMaxValue(width));
}

Value ferry::buildIdentity(ImplicitLocOpBuilder &b, Combiner combiner,
                           Type type) {
  Attribute identity = getIdentity(combiner, getElementTypeOrSelf(type));
  if (auto parts = dyn_cast<ArrayAttr>(identity))
    return complex::ConstantOp::create(b, type, parts);
  if (auto vector = dyn_cast<VectorType>(type))
    identity = DenseElementsAttr::get(vector, identity);
  return arith::ConstantOp::create(b, cast<TypedAttr>(identity));
}

static Value buildRealStep(ImplicitLocOpBuilder &b, Combiner combiner,
                           Value running, Value term,
                           arith::FastMathFlags flags) {
  if (combiner == Combiner::Sum)
    return arith::AddFOp::create(b, running, term, flags);
  if (combiner == Combiner::Product) {
    Value zero = buildIdentity(b, Combiner::Sum, term.getType());
    Value one = buildIdentity(b, Combiner::Product, term.getType());
    Value isZero = arith::CmpFOp::create(b, CmpFPredicate::OEQ, running, zero);
    return arith::MulFOp::create(b, running,
                                 arith::SelectOp::create(b, isZero, one, term));
  }
  Value isBetter = arith::CmpFOp::create(
      b, combiner == Combiner::Max ? CmpFPredicate::OGT : CmpFPredicate::OLT,
      term, running);
  return arith::SelectOp::create(b, isBetter, term, running);
}

Value ferry::buildStep(ImplicitLocOpBuilder &b, Combiner combiner,
                       Value running, Value term, arith::FastMathFlags flags) {
  Type type = getElementTypeOrSelf(term);
  if (isa<FloatType>(type))
    return buildRealStep(b, combiner, running, term, flags);
  bool isComplex = isa<ComplexType>(type);
  switch (combiner) {
  case Combiner::Sum:
    return isComplex ? Value(complex::AddOp::create(b, running, term, flags))
                     : arith::AddIOp::create(b, running, term);
  case Combiner::Product:
    return isComplex ? Value(complex::MulOp::create(b, running, term, flags))
                     : arith::MulIOp::create(b, running, term);
  case Combiner::Max:
    return arith::MaxSIOp::create(b, running, term);
  case Combiner::Min:
    return arith::MinSIOp::create(b, running, term);
  }
  llvm_unreachable("unknown combiner");
}

static std::optional<Step> matchRealExtremum(Value running,
                                             arith::SelectOp select) {
  auto compare = select.getCondition().getDefiningOp<arith::CmpFOp>();
  if (!compare || compare.getLhs() != select.getTrueValue() ||
      compare.getRhs() != running || select.getFalseValue() != running)
    return std::nullopt;
  if (compare.getPredicate() == CmpFPredicate::OGT)
    return Step{Combiner::Max, select.getTrueValue()};
  if (compare.getPredicate() == CmpFPredicate::OLT)
    return Step{Combiner::Min, select.getTrueValue()};
  return std::nullopt;
}

static std::optional<Step> matchRealProduct(Value running, Value factor) {
  auto select = factor.getDefiningOp<arith::SelectOp>();
  if (!select || !matchPattern(select.getTrueValue(), m_OneFloat()))
    return std::nullopt;
  auto compare = select.getCondition().getDefiningOp<arith::CmpFOp>();
  if (!compare || compare.getPredicate() != CmpFPredicate::OEQ ||
      compare.getLhs() != running ||
      !matchPattern(compare.getRhs(), m_AnyZeroFloat()))
    return std::nullopt;
  return Step{Combiner::Product, select.getFalseValue()};
}

static std::optional<Step> matchUnmaskedStep(Value running, Operation *op) {
  if (!op)
    return std::nullopt;
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return matchRealExtremum(running, select);
  if (op->getNumOperands() != 2 ||
      !llvm::is_contained(op->getOperands(), running))
    return std::nullopt;

  Value term = op->getOperand(op->getOperand(0) == running);
  return TypeSwitch<Operation *, std::optional<Step>>(op)
      .Case<arith::AddFOp, complex::AddOp>([&](auto add) {
        return Step{Combiner::Sum, term, {}, add.getFastmath()};
      })
      .Case([&](complex::MulOp multiply) {
        return Step{Combiner::Product, term, {}, multiply.getFastmath()};
      })
      .Case([&](arith::MulFOp) { return matchRealProduct(running, term); })
      .Case([&](arith::AddIOp) { return Step{Combiner::Sum, term}; })
      .Case([&](arith::MulIOp) { return Step{Combiner::Product, term}; })
      .Case([&](arith::MaxSIOp) { return Step{Combiner::Max, term}; })
      .Case([&](arith::MinSIOp) { return Step{Combiner::Min, term}; })
      .Default(std::nullopt);
}

std::optional<Step> ferry::matchStep(Value running, Value next) {
  if (std::optional<Step> step =
          matchUnmaskedStep(running, next.getDefiningOp()))
    return step;
  auto select = next.getDefiningOp<arith::SelectOp>();
  if (!select || select.getFalseValue() != running)
    return std::nullopt;
  std::optional<Step> step =
      matchUnmaskedStep(running, select.getTrueValue().getDefiningOp());
  if (step)
    step->mask = select.getCondition();
  return step;
}
