//===- ArrayStatements.cpp - A parallel nest as an array statement --------===//
//
//   do concurrent (i = 2:n)
//     a(i) = b(i-1) + c(i)      becomes      a(2:n) = b(1:n-1) + c(2:n)
//
// and `s = s + a(i)` becomes `s = s + sum(a(2:n))`, which every back end can
// take. With no dependence between iterations, the meaning is the same.
//
//===----------------------------------------------------------------------===//

#include "../HLFIRToLinalg/ScalarOps.h"
#include "LoopLifter.h"

#include "ferry/Analysis/HostValues.h"

using namespace mlir;
using namespace ferry;

namespace {

class Converter {
public:
  Converter(HostBuilder &b, ArrayRef<fir::DoLoopOp> loops,
            const Dependences &dependences)
      : b(b), loops(loops), nest(fir::DoLoopOp(loops.front())),
        body(*fir::DoLoopOp(loops.back()).getBody()), dependences(dependences) {
  }

  bool canConvert();
  void convert();

private:
  bool isInvariant(Value value) const {
    return !nest->isAncestor(value.getParentBlock()->getParentOp()) ||
           dependences.invariants.contains(value);
  }
  /// Looks through a variable that holds an index of the nest.
  Value skipIndexVariable(Value value) const;
  /// The loop whose index `subscript` is, give or take an invariant.
  std::optional<unsigned> getLoop(Value subscript) const;
  /// The loop along each dimension of the section that `address` sweeps.
  std::optional<SmallVector<unsigned>> getLoops(Value address) const;
  bool isElementwise(Value value) const;
  /// The term that `assign` adds to its left side, or null.
  Value getTerm(hlfir::AssignOp assign) const;

  Value copyAt(OpBuilder &builder, Value value, IRMapping &copies);
  Value buildSection(hlfir::DesignateOp element);
  Value buildElemental(Value value, ArrayRef<unsigned> order);
  SmallVector<Value> buildAccumulation(hlfir::AssignOp assign,
                                       hlfir::Entity variable,
                                       ArrayRef<unsigned> along);

  HostBuilder &b;
  ArrayRef<fir::DoLoopOp> loops;
  Operation *nest;
  Block &body;
  const Dependences &dependences;
  Extents trips;
  /// The nest's values in its first iteration.
  IRMapping first;
};

} // namespace

Value Converter::skipIndexVariable(Value value) const {
  auto load = value.getDefiningOp<fir::LoadOp>();
  Value address = load ? load.getMemref() : nullptr;
  if (!address || isInvariant(value) || address.getParentBlock() != &body ||
      !isa<hlfir::DeclareOp, fir::AllocaOp>(address.getDefiningOp()))
    return value;
  auto stores = llvm::filter_to_vector(address.getUsers(),
                                       std::not_fn(llvm::IsaPred<fir::LoadOp>));
  return stores.size() == 1 && isa<fir::StoreOp>(stores.front())
             ? stores.front()->getOperand(0)
             : value;
}

std::optional<unsigned> Converter::getLoop(Value subscript) const {
  subscript = skipIndexVariable(subscript);
  Operation *op = subscript.getDefiningOp();
  if (!op) {
    const auto *loop =
        llvm::find(loops, subscript.getParentBlock()->getParentOp());
    return loop == loops.end() ? std::nullopt
                               : std::optional<unsigned>(loop - loops.begin());
  }
  if (isa<fir::ConvertOp>(op) && fir::isa_integer(op->getOperand(0).getType()))
    return getLoop(op->getOperand(0));
  if (isa<arith::AddIOp, arith::SubIOp>(op) && isInvariant(op->getOperand(1)))
    return getLoop(op->getOperand(0));
  return isa<arith::AddIOp>(op) && isInvariant(op->getOperand(0))
             ? getLoop(op->getOperand(1))
             : std::nullopt;
}

std::optional<SmallVector<unsigned>> Converter::getLoops(Value address) const {
  auto element = address.getDefiningOp<hlfir::DesignateOp>();
  if (!element || element.getComponent() || element.getComplexPart() ||
      !isInvariant(element.getMemref()) || hlfir::Entity(address).isArray() ||
      !convertScalarType(fir::unwrapRefType(address.getType())))
    return std::nullopt;
  SmallVector<unsigned> along;
  for (Value subscript : element.getIndices()) {
    if (isInvariant(subscript))
      continue;
    std::optional<unsigned> loop = getLoop(subscript);
    if (!loop || llvm::is_contained(along, *loop))
      return std::nullopt;
    along.push_back(*loop);
  }
  return along.empty() ? std::nullopt : std::optional(along);
}

bool Converter::isElementwise(Value value) const {
  value = skipIndexVariable(value);
  Operation *op = value.getDefiningOp();
  if (isInvariant(value) || !op)
    return true;
  if (auto load = dyn_cast<fir::LoadOp>(op))
    return getLoops(load.getMemref()).has_value();
  return !whyNotScalarOp(op) &&
         llvm::all_of(op->getOperands(),
                      [&](Value operand) { return isElementwise(operand); });
}

Value Converter::getTerm(hlfir::AssignOp assign) const {
  Operation *update = assign.getRhs().getDefiningOp();
  if (!isa_and_present<arith::AddFOp, arith::AddIOp>(update))
    return nullptr;
  auto running = update->getOperand(0).getDefiningOp<fir::LoadOp>();
  if (!running || !isSameValue(running.getMemref(), assign.getLhs()))
    return nullptr;
  auto isApart = [&](fir::LoadOp load) {
    return load == running || isa<fir::BaseBoxType>(load.getType()) ||
           skipIndexVariable(load) != load ||
           areDisjoint(load.getMemref(), assign.getLhs());
  };
  return llvm::all_of(body.getOps<fir::LoadOp>(), isApart)
             ? update->getOperand(1)
             : nullptr;
}

bool Converter::canConvert() {
  auto hasUnitStep = [](fir::DoLoopOp loop) {
    return fir::getIntIfConstant(loop.getStep()) == 1;
  };
  if (!llvm::all_of(loops, hasUnitStep))
    return false;
  SmallVector<hlfir::AssignOp> statements;
  for (Operation &op : body.without_terminator()) {
    if (auto assign = dyn_cast<hlfir::AssignOp>(op))
      statements.push_back(assign);
    else if (isa<fir::StoreOp>(op)
                 ? !getLoop(op.getOperand(0)) ||
                       op.getOperand(1).getParentBlock() != &body
                 : op.getNumRegions() ||
                       (whyNotScalarOp(&op) &&
                        !isa<fir::LoadOp, fir::AllocaOp, hlfir::DeclareOp,
                             hlfir::DesignateOp>(op)))
      return false;
  }
  // Statements that would each need a pass of their own are better as a loop.
  if (statements.size() != 1)
    return false;
  hlfir::AssignOp assign = statements.front();
  auto along = getLoops(assign.getLhs());
  if (along && along->size() == loops.size())
    return !llvm::is_contained(dependences.isParallel, false) &&
           isElementwise(assign.getRhs()) &&
           assign.getRhs().getType() ==
               fir::unwrapRefType(assign.getLhs().getType());
  Value term = getTerm(assign);
  return term && isElementwise(term) &&
         (along ? along->size() + 1 == loops.size()
                : dependences.scalars.size() == 1);
}

/// Copies the computation of `value` as far back as `copies` has no entry.
Value Converter::copyAt(OpBuilder &builder, Value value, IRMapping &copies) {
  if (copies.contains(value) ||
      !nest->isAncestor(value.getParentBlock()->getParentOp()))
    return copies.lookupOrDefault(value);
  if (Value index = skipIndexVariable(value); index != value) {
    copies.map(value, copyAt(builder, index, copies));
  } else {
    for (Value operand : value.getDefiningOp()->getOperands())
      copyAt(builder, operand, copies);
    builder.clone(*value.getDefiningOp(), copies);
  }
  return copies.lookup(value);
}

Value Converter::buildSection(hlfir::DesignateOp element) {
  hlfir::DesignateOp::Subscripts subscripts;
  Extents extents;
  SmallVector<int64_t> shape;
  for (Value subscript : element.getIndices()) {
    Value start = b.toIndex(copyAt(b, subscript, first));
    if (isInvariant(subscript)) {
      subscripts.emplace_back(start);
      continue;
    }
    extents.push_back(trips[*getLoop(subscript)]);
    shape.push_back(
        fir::getIntIfConstant(extents.back()).value_or(ShapedType::kDynamic));
    Value last = b.make<arith::AddIOp>(
        start, b.make<arith::SubIOp>(extents.back(), b.index(1)));
    subscripts.emplace_back(
        hlfir::DesignateOp::Triplet{start, last, b.index(1)});
  }
  Type type = fir::BoxType::get(
      fir::SequenceType::get(shape, fir::unwrapRefType(element.getType())));
  Value array = copyAt(b, element.getMemref(), first);
  return hlfir::DesignateOp::create(
      b, b.loc, type, array, "", Value(), subscripts, ValueRange(),
      std::nullopt, fir::ShapeOp::create(b, b.loc, extents), ValueRange());
}

/// `value` over the whole nest, with its dimensions along the loops in `order`.
Value Converter::buildElemental(Value value, ArrayRef<unsigned> order) {
  IRMapping copies;
  SmallVector<std::pair<fir::LoadOp, Value>> sections;
  SetVector<Value> needed;
  needed.insert(value);
  for (size_t i = 0; i < needed.size(); ++i) {
    Value part = needed[i];
    if (isInvariant(part))
      copies.map(part, copyAt(b, part, first));
    else if (auto load = part.getDefiningOp<fir::LoadOp>();
             load && skipIndexVariable(part) == part)
      sections.emplace_back(
          load,
          buildSection(load.getMemref().getDefiningOp<hlfir::DesignateOp>()));
    else if (!load && part.getDefiningOp())
      needed.insert_range(part.getDefiningOp()->getOperands());
  }

  auto generate = [&](Location loc, fir::FirOpBuilder &builder,
                      ValueRange positions) {
    auto getPosition = [&](unsigned loop) {
      return positions[llvm::find(order, loop) - order.begin()];
    };
    for (auto [load, section] : sections) {
      auto at = llvm::map_to_vector(*getLoops(load.getMemref()), getPosition);
      copies.map(load.getResult(),
                 Value(hlfir::loadElementAt(loc, builder,
                                            hlfir::Entity(section), at)));
    }
    for (auto [i, loop] : llvm::enumerate(loops)) {
      Value one = builder.createIntegerConstant(loc, builder.getIndexType(), 1);
      copies.map(fir::DoLoopOp(loop).getInductionVar(),
                 arith::AddIOp::create(
                     builder, loc,
                     arith::SubIOp::create(builder, loc, getPosition(i), one),
                     fir::DoLoopOp(loop).getLowerBound()));
    }
    return hlfir::Entity(copyAt(builder, value, copies));
  };
  auto extents =
      llvm::map_to_vector(order, [&](unsigned loop) { return trips[loop]; });
  return hlfir::genElementalOp(b.loc, b, value.getType(),
                               fir::ShapeOp::create(b, b.loc, extents), {},
                               generate, /*isUnordered=*/true);
}

/// `variable + sum(term)`, over the loops that are not `along` the variable.
/// Returns the steps to it as well.
SmallVector<Value> Converter::buildAccumulation(hlfir::AssignOp assign,
                                                hlfir::Entity variable,
                                                ArrayRef<unsigned> along) {
  Value term = getTerm(assign), dim;
  Type type = term.getType();
  auto order = llvm::to_vector(llvm::reverse(dependences.order));
  if (!along.empty()) {
    size_t position = llvm::find_if(order,
                                    [&](unsigned loop) {
                                      return !llvm::is_contained(along, loop);
                                    }) -
                      order.begin();
    unsigned summed = order[position];
    order.assign(along.begin(), along.end());
    order.insert(order.begin() + position, summed);
    dim = b.index(int64_t(position) + 1);
    type = hlfir::getExprType(variable.getType());
  }
  Value terms = buildElemental(term, order);
  auto sum = hlfir::SumOp::create(b, b.loc, type, terms, dim, Value());
  sum.setFastmath(getKernelFlags(assign.getRhs().getDefiningOp()));
  auto add = [&](Location loc, fir::FirOpBuilder &builder, ValueRange at) {
    Value running = hlfir::loadElementAt(loc, builder, variable, at);
    Value total =
        hlfir::loadElementAt(loc, builder, hlfir::Entity(sum.getResult()), at);
    Operation *update = builder.clone(*assign.getRhs().getDefiningOp());
    update->setOperands({running, total});
    return hlfir::Entity(update->getResult(0));
  };
  if (along.empty())
    return {terms, add(b.loc, b, {})};
  return {terms, sum,
          hlfir::genElementalOp(b.loc, b, term.getType(),
                                hlfir::genShape(b.loc, b, variable), {}, add,
                                /*isUnordered=*/true)};
}

void Converter::convert() {
  for (fir::DoLoopOp loop : loops) {
    trips.push_back(countTrips(b, loop.getLowerBound(), loop.getUpperBound(),
                               loop.getStep()));
    first.map(loop.getInductionVar(), loop.getLowerBound());
  }
  // What the body reads may not exist if it never runs.
  Value runs =
      b.compare(arith::CmpIPredicate::ne, b.product(trips), b.index(0));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(
      &fir::IfOp::create(b, b.loc, runs, false).getThenRegion().front());

  hlfir::AssignOp assign = *body.getOps<hlfir::AssignOp>().begin();
  b.loc = assign.getLoc();
  std::optional<SmallVector<unsigned>> along = getLoops(assign.getLhs());
  hlfir::Entity variable(
      along ? buildSection(assign.getLhs().getDefiningOp<hlfir::DesignateOp>())
            : dependences.scalars.front().variable);
  SmallVector<Value> values;
  if (along && along->size() == loops.size())
    values.push_back(buildElemental(assign.getRhs(), *along));
  else
    values = buildAccumulation(assign, variable,
                               along.value_or(SmallVector<unsigned>()));
  hlfir::AssignOp::create(b, b.loc, values.back(), variable);
  for (Value value : llvm::reverse(values))
    if (isa<hlfir::ExprType>(value.getType()))
      hlfir::DestroyOp::create(b, b.loc, value);
}

bool ferry::convertToArrayStatements(HostBuilder &b,
                                     ArrayRef<fir::DoLoopOp> loops,
                                     const Dependences &dependences) {
  Converter converter(b, loops, dependences);
  if (!converter.canConvert())
    return false;
  converter.convert();
  return true;
}
