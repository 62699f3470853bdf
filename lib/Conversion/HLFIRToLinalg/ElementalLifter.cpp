//===- ElementalLifter.cpp - An hlfir.elemental as a linalg.generic -------===//
//
// The body is translated from its result backwards, which skips the arithmetic
// of subscripts. A function that it calls, if defined in this file, is executed
// symbolically instead: variables become values and `if` becomes selects.
//
//===----------------------------------------------------------------------===//

#include "KernelBuilder.h"
#include "ScalarOps.h"

#include "flang/Optimizer/Builder/HLFIRTools.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace ferry;

/// Null if `op` is refused.
static Value convert(KernelBuilder &kernel, ImplicitLocOpBuilder &b,
                     Operation *op, function_ref<Value(Value)> getOperand) {
  if (std::optional<std::string> reason = whyNotScalarOp(op))
    return kernel.refuse(*reason);
  if (!isa<arith::ConstantOp, fir::ConvertOp>(op) && !kernel.countOperation())
    return nullptr;
  SmallVector<Value> operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(getOperand(operand)))
      return nullptr;
  b.setLoc(op->getLoc());
  return convertScalarOp(b, op, operands);
}

static func::FuncOp getDefinition(KernelBuilder &kernel, Operation *op) {
  auto call = dyn_cast<fir::CallOp>(op);
  if (!call || !call.getCallee() || call.getNumResults() != 1)
    return nullptr;
  auto callee =
      kernel.symbols.lookup<func::FuncOp>(call.getCallee()->getLeafReference());
  return callee && callee.getBody().hasOneBlock() &&
                 callee.getArgumentTypes() == call.getArgs().getTypes()
             ? callee
             : nullptr;
}

namespace {

/// One call of a function on scalars.
class Execution {
public:
  Execution(KernelBuilder &kernel, ImplicitLocOpBuilder &b, unsigned depth)
      : kernel(kernel), b(b), depth(depth) {}

  /// `getArgument` gives the value of an actual argument, or at its address.
  Value call(fir::CallOp op, func::FuncOp callee,
             function_ref<Value(Value)> getArgument);

private:
  bool run(Block &block);
  bool run(Operation &op);
  bool branch(fir::IfOp op);
  bool store(Value value, Value address);
  Value read(Value valueOrAddress) {
    return values.lookup(getCell(valueOrAddress));
  }
  Value getCell(Value address) {
    Value cell = cells.lookup(address);
    return cell ? cell : address;
  }

  KernelBuilder &kernel;
  ImplicitLocOpBuilder &b;
  unsigned depth;
  /// What each value is, or what each variable's first address holds.
  llvm::MapVector<Value, Value> values;
  DenseMap<Value, Value> cells;
};

class ElementalLifter {
public:
  ElementalLifter(KernelBuilder &kernel, hlfir::ElementalOp elemental)
      : kernel(kernel), elemental(elemental),
        rank(elemental.getIndices().size()),
        b(elemental.getLoc(), elemental.getContext()) {
    b.setInsertionPointToStart(body.get());
  }

  Value lift();

private:
  bool checkEffects();
  Value translate(Value value);
  Value translateOp(Operation *op);
  Value readAddress(Value address);
  Value readElement(Value array, ValueRange indices);
  /// The positions in the elemental's dimensions `dims`, as an input.
  Value readPositions(ArrayRef<unsigned> dims);
  Value addInput(Value tensor, ArrayRef<unsigned> dims);
  bool isOutside(Value value) {
    return !elemental.getRegion().isAncestor(value.getParentRegion());
  }

  KernelBuilder &kernel;
  hlfir::ElementalOp elemental;
  unsigned rank;
  std::unique_ptr<Block> body = std::make_unique<Block>();
  ImplicitLocOpBuilder b;
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  DenseMap<Value, Value> translated;
};

} // namespace

Value Execution::call(fir::CallOp op, func::FuncOp callee,
                      function_ref<Value(Value)> getArgument) {
  constexpr unsigned maxDepth = 4;
  auto isScalar = [](Type type) {
    return convertScalarType(fir::unwrapRefType(type)) != nullptr;
  };
  Value result;
  if (depth < maxDepth && llvm::all_of(callee.getArgumentTypes(), isScalar)) {
    for (auto [dummy, actual] : llvm::zip(callee.getArguments(), op.getArgs()))
      values[dummy] = getArgument(actual);
    if (run(callee.front()))
      result = read(callee.front().getTerminator()->getOperand(0));
  }
  return result ? result : kernel.refuse(*whyNotScalarOp(op));
}

bool Execution::run(Block &block) {
  return llvm::all_of(block.without_terminator(),
                      [&](Operation &op) { return run(op); });
}

bool Execution::store(Value value, Value address) {
  Value cell = getCell(address);
  if (!cell.getDefiningOp<fir::AllocaOp>() || !read(value))
    return false;
  Value converted = buildConversion(
      b, read(value), convertScalarType(fir::unwrapRefType(address.getType())));
  values[cell] = converted;
  return true;
}

bool Execution::branch(fir::IfOp op) {
  Value condition = read(op.getCondition());
  llvm::MapVector<Value, Value> before = values, taken;
  for (Region *side : {&op.getThenRegion(), &op.getElseRegion()}) {
    taken = std::exchange(values, before);
    if (side->empty())
      continue;
    if (!condition || !run(side->front()))
      return false;
    for (auto [result, yielded] : llvm::zip(
             op.getResults(), side->front().getTerminator()->getOperands())) {
      Value value = read(yielded);
      values[result] = value;
    }
  }
  // A variable that only one side defines may as well have that value.
  for (auto [key, value] : taken) {
    Value &other = values[key];
    if (value && other && value != other)
      other = arith::SelectOp::create(b, condition, value, other);
    else if (value)
      other = value;
  }
  return true;
}

bool Execution::run(Operation &op) {
  auto define = [&](Value value) {
    values[op.getResult(0)] = value;
    return value != nullptr;
  };
  if (isa<fir::DummyScopeOp, hlfir::EndAssociateOp>(op))
    return true;
  if (auto alloca = dyn_cast<fir::AllocaOp>(op))
    return convertScalarType(alloca.getInType()) && !alloca.getNumOperands();
  if (isa<hlfir::DeclareOp, hlfir::AssociateOp>(op)) {
    Value cell = getCell(op.getOperand(0));
    cells[op.getResult(0)] = cell;
    cells[op.getResult(1)] = cell;
    return true;
  }
  if (isa<fir::LoadOp>(op))
    return define(read(op.getOperand(0)));
  if (isa<fir::StoreOp, hlfir::AssignOp>(op))
    return store(op.getOperand(0), op.getOperand(1));
  if (auto branchOp = dyn_cast<fir::IfOp>(op))
    return branch(branchOp);
  auto getOperand = [&](Value operand) { return read(operand); };
  if (func::FuncOp callee = getDefinition(kernel, &op))
    return define(Execution(kernel, b, depth + 1)
                      .call(cast<fir::CallOp>(op), callee, getOperand));
  Value result = convert(kernel, b, &op, getOperand);
  return result && define(result);
}

bool ElementalLifter::checkEffects() {
  if (elemental.isOrdered()) {
    kernel.refuse("it calls an impure procedure");
    return false;
  }
  // A call is the likelier cause of any other effect, and the clearer one.
  SmallVector<Operation *> suspects;
  for (Operation &op : elemental.getBody()->without_terminator())
    if (!isa<fir::LoadOp, hlfir::DesignateOp, hlfir::ApplyOp,
             hlfir::AssociateOp, hlfir::EndAssociateOp>(op) &&
        !isMemoryEffectFree(&op) && !getDefinition(kernel, &op))
      suspects.insert(isa<fir::CallOp>(op) ? suspects.begin() : suspects.end(),
                      &op);
  return llvm::none_of(suspects, [&](Operation *op) {
    std::optional<std::string> reason = whyNotScalarOp(op);
    if (reason)
      kernel.refuse(*reason);
    return reason.has_value();
  });
}

Value ElementalLifter::lift() {
  Value result =
      checkEffects()
          ? translate(elemental.getBody()->getTerminator()->getOperand(0))
          : nullptr;
  if (!result)
    return nullptr;
  auto spansAll = [](AffineMap map) { return map.isIdentity(); };
  if (llvm::none_of(maps, spansAll) &&
      !readPositions(llvm::to_vector(llvm::seq(rank))))
    return nullptr;

  // A logical array may be given its elements as i1.
  Type element =
      convertScalarType(hlfir::getFortranElementType(elemental.getType()));
  linalg::YieldOp::create(b, buildConversion(b, result, element));
  body->addArgument(element, b.getLoc());
  Value init = kernel.createEmptyLike(
      inputs[llvm::find_if(maps, spansAll) - maps.begin()], element);
  maps.push_back(b.getMultiDimIdentityMap(rank));
  auto generic = linalg::GenericOp::create(
      kernel, elemental.getLoc(), init.getType(), inputs, init, maps,
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel));
  generic.getRegion().push_back(body.release());
  return generic.getResult(0);
}

static bool isConstant(Value value) {
  Operation *op = value.getDefiningOp();
  return isa_and_present<arith::ConstantOp>(op) ||
         (isa_and_present<fir::ConvertOp, hlfir::NoReassocOp>(op) &&
          !whyNotScalarOp(op) && isConstant(op->getOperand(0)));
}

Value ElementalLifter::translate(Value value) {
  if (Value known = translated.lookup(value))
    return known;
  Value result;
  if (isOutside(value) && !isConstant(value))
    result = kernel.addInput(value);
  else if (Operation *op = value.getDefiningOp())
    result = translateOp(op);
  else if (Value position =
               readPositions(cast<BlockArgument>(value).getArgNumber()))
    result = arith::AddIOp::create(b, position,
                                   arith::ConstantIntOp::create(b, 1, 64));
  return translated[value] = result;
}

Value ElementalLifter::readAddress(Value address) {
  if (isOutside(address) && !hlfir::Entity(address).mayBeOptional())
    return kernel.addInput(address);
  if (auto association = address.getDefiningOp<hlfir::AssociateOp>();
      association && !isOutside(address))
    return translate(association.getSource());
  auto element = address.getDefiningOp<hlfir::DesignateOp>();
  if (!element || element.getComponent() || element.getComplexPart())
    return kernel.refuse("an element is not read straight from an array");
  return readElement(element.getMemref(), element.getIndices());
}

Value ElementalLifter::translateOp(Operation *op) {
  if (auto apply = dyn_cast<hlfir::ApplyOp>(op))
    return readElement(apply.getExpr(), apply.getIndices());
  if (auto load = dyn_cast<fir::LoadOp>(op))
    return readAddress(load.getMemref());
  if (func::FuncOp callee = getDefinition(kernel, op))
    return Execution(kernel, b, 0)
        .call(cast<fir::CallOp>(op), callee, [&](Value actual) {
          return fir::isa_ref_type(actual.getType()) ? readAddress(actual)
                                                     : translate(actual);
        });

  return convert(kernel, b, op, [&](Value operand) {
    Value value = translate(operand);
    // Parentheses around an array expression are an elemental of their own.
    auto element = dyn_cast_if_present<BlockArgument>(value);
    if (isa<hlfir::NoReassocOp>(op) && element &&
        element.getOwner() == body.get())
      if (auto inner =
              inputs[element.getArgNumber()].getDefiningOp<linalg::GenericOp>())
        forbidContraction(inner.getBody()->getTerminator()->getOperand(0));
    return value;
  });
}

Value ElementalLifter::addInput(Value tensor, ArrayRef<unsigned> dims) {
  auto loops = llvm::map_to_vector(
      llvm::reverse(dims), [&](unsigned dim) { return rank - 1 - dim; });
  inputs.push_back(tensor);
  maps.push_back(
      AffineMap::getMultiDimMapWithTargets(rank, loops, b.getContext()));
  return body->addArgument(getElementTypeOrSelf(tensor), b.getLoc());
}

Value ElementalLifter::readPositions(ArrayRef<unsigned> dims) {
  std::optional<SmallVector<Value>> all = kernel.liftExtents(elemental);
  if (!all)
    return nullptr;
  SmallVector<Value> extents;
  SmallVector<int64_t> shape;
  for (unsigned dim : llvm::reverse(dims)) {
    extents.push_back((*all)[rank - 1 - dim]);
    shape.push_back(elemental.getType().getShape()[dim]);
  }
  return addInput(kernel.createPositions(extents, shape), dims);
}

/// Lowering reads the element at a position as `position + (lbound - 1)`. No
/// subscript that the user wrote looks like that, since those are integers.
bool ferry::isAtPosition(Value index, Value position) {
  using matchers::m_Any;
  using matchers::m_Val;
  return index == position ||
         matchPattern(
             index, m_Op<arith::AddIOp>(m_Val(position),
                                        m_Op<arith::SubIOp>(m_Any(), m_One())));
}

Value ElementalLifter::readElement(Value array, ValueRange indices) {
  SmallVector<unsigned> dims;
  for (Value index : indices)
    for (BlockArgument position : elemental.getIndices())
      if (isAtPosition(index, position) &&
          !llvm::is_contained(dims, position.getArgNumber()))
        dims.push_back(position.getArgNumber());
  if (!isOutside(array) || dims.size() != indices.size())
    return kernel.refuse("an array is read through a subscript");
  Value tensor = dims.size() == rank && llvm::is_sorted(dims)
                     ? kernel.liftArray(array)
                     : kernel.liftReordered(array);
  return tensor ? addInput(tensor, dims) : nullptr;
}

Value ferry::liftElemental(KernelBuilder &kernel, Operation *elemental) {
  return ElementalLifter(kernel, cast<hlfir::ElementalOp>(elemental)).lift();
}
