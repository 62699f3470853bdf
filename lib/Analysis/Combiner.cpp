//===- Combiner.cpp - How a reduction combines its terms ------------------===//

#include "ferry/Analysis/Combiner.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ferry;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

Attribute ferry::getIdentity(Combiner combiner, Type type) {
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Type part = complex.getElementType();
    return ArrayAttr::get(type.getContext(), {getIdentity(combiner, part),
                                              FloatAttr::get(part, 0.0)});
  }
  int unit = combiner == Combiner::And ? -1 : combiner == Combiner::Product;
  if (auto real = dyn_cast<FloatType>(type))
    return isExtremum(combiner)
               ? FloatAttr::get(type,
                                APFloat::getInf(real.getFloatSemantics(),
                                                combiner == Combiner::Max))
               : FloatAttr::get(type, unit);
  if (!isExtremum(combiner))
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

static CmpFPredicate getRealOrder(Combiner extremum, bool orEqual) {
  if (extremum == Combiner::Max)
    return orEqual ? CmpFPredicate::OGE : CmpFPredicate::OGT;
  return orEqual ? CmpFPredicate::OLE : CmpFPredicate::OLT;
}

static CmpIPredicate getIntegerOrder(Combiner extremum, bool orEqual) {
  if (extremum == Combiner::Max)
    return orEqual ? CmpIPredicate::sge : CmpIPredicate::sgt;
  return orEqual ? CmpIPredicate::sle : CmpIPredicate::slt;
}

Value ferry::buildIsBetter(ImplicitLocOpBuilder &b, Combiner extremum,
                           Value running, Value term, bool orEqual) {
  if (isa<FloatType>(getElementTypeOrSelf(term)))
    return arith::CmpFOp::create(b, getRealOrder(extremum, orEqual), term,
                                 running);
  return arith::CmpIOp::create(b, getIntegerOrder(extremum, orEqual), term,
                               running);
}

static bool matchIsBetter(Value condition, Combiner extremum, Value running,
                          Value term, bool orEqual) {
  Operation *compare = condition.getDefiningOp();
  if (!compare || !llvm::equal(compare->getOperands(), ArrayRef{term, running}))
    return false;
  if (auto real = dyn_cast<arith::CmpFOp>(compare))
    return real.getPredicate() == getRealOrder(extremum, orEqual);
  auto integer = dyn_cast<arith::CmpIOp>(compare);
  return integer &&
         integer.getPredicate() == getIntegerOrder(extremum, orEqual);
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
  Value isBetter = buildIsBetter(b, combiner, running, term, false);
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
  case Combiner::And:
    return arith::AndIOp::create(b, running, term);
  case Combiner::Or:
    return arith::OrIOp::create(b, running, term);
  case Combiner::Xor:
    return arith::XOrIOp::create(b, running, term);
  case Combiner::First:
  case Combiner::Last:
    break;
  }
  llvm_unreachable("a follower has no step of its own");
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

static std::optional<Step> matchUnmaskedStep(Value running, Operation *op,
                                             const Step *leader,
                                             Value leaderRunning) {
  if (!op)
    return std::nullopt;
  if (auto select = dyn_cast<arith::SelectOp>(op)) {
    Value test = select.getCondition(), term = select.getTrueValue();
    if (select.getFalseValue() != running)
      return std::nullopt;
    for (Combiner extremum : {Combiner::Max, Combiner::Min})
      if (matchIsBetter(test, extremum, running, term, false))
        return Step{extremum, term};
    if (leader && isExtremum(leader->combiner))
      for (bool last : {false, true})
        if (matchIsBetter(test, leader->combiner, leaderRunning, leader->term,
                          last))
          return Step{last ? Combiner::Last : Combiner::First, term};
    return std::nullopt;
  }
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
      .Case([&](arith::AndIOp) { return Step{Combiner::And, term}; })
      .Case([&](arith::OrIOp) { return Step{Combiner::Or, term}; })
      .Case([&](arith::XOrIOp) { return Step{Combiner::Xor, term}; })
      .Default(std::nullopt);
}

std::optional<Step> ferry::matchStep(Value running, Value next,
                                     const Step *leader, Value leaderRunning) {
  if (std::optional<Step> step = matchUnmaskedStep(
          running, next.getDefiningOp(), leader, leaderRunning))
    return step;
  auto select = next.getDefiningOp<arith::SelectOp>();
  if (!select || select.getFalseValue() != running)
    return std::nullopt;
  std::optional<Step> step = matchUnmaskedStep(
      running, select.getTrueValue().getDefiningOp(), leader, leaderRunning);
  if (step)
    step->mask = select.getCondition();
  return step;
}
