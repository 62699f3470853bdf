//===- KernelBuilder.cpp - Array expressions as tensors -------------------===//
//
// Each hlfir.elemental and hlfir.transpose becomes one linalg.generic, and what
// they read becomes an argument. Dimensions are reversed on the way.
//
// The kernel reads its arrays where the consuming operation stands rather than
// where each producer did. That is sound because evaluating one part of a
// statement may not affect another (Fortran 2023, 10.1.4).
//
//===----------------------------------------------------------------------===//

#include "KernelBuilder.h"
#include "ScalarOps.h"

#include "flang/Optimizer/Builder/HLFIRTools.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace ferry;

/// Fusion is quadratic, and a larger body would spill its registers anyway.
static constexpr unsigned maxOperations = 200;

static Type convertType(Type hostType) {
  Type element = convertScalarType(hlfir::getFortranElementType(hostType));
  auto array = dyn_cast<fir::SequenceType>(
      hlfir::getFortranElementOrSequenceType(hostType));
  if (!element || !array)
    return element;
  return RankedTensorType::get(llvm::to_vector(llvm::reverse(array.getShape())),
                               element);
}

/// Translates the body of one hlfir.elemental, from its result backwards.
class KernelBuilder::ElementalLifter {
public:
  ElementalLifter(KernelBuilder &kernel, hlfir::ElementalOp elemental)
      : kernel(kernel), elemental(elemental),
        b(elemental.getLoc(), elemental.getContext()) {
    b.setInsertionPointToStart(body.get());
  }

  Value lift();

private:
  Value translate(Value value);
  Value translateOp(Operation *op);
  Value readElement(Value array, ValueRange indices);
  bool isOutside(Value value) {
    return !elemental.getRegion().isAncestor(value.getParentRegion());
  }

  KernelBuilder &kernel;
  hlfir::ElementalOp elemental;
  std::unique_ptr<Block> body = std::make_unique<Block>();
  ImplicitLocOpBuilder b;
  SmallVector<Value> inputs;
  DenseMap<Value, Value> translated;
};

Value KernelBuilder::ElementalLifter::lift() {
  for (Operation &op : elemental.getBody()->without_terminator()) {
    if (op.getNumRegions())
      return kernel.refuse("an element needs a branch or a loop");
    if (isa<fir::LoadOp, hlfir::DesignateOp, hlfir::ApplyOp>(op) ||
        isMemoryEffectFree(&op))
      continue;
    // A call is the likelier cause of any other effect, and the clearer one.
    for (auto call : elemental.getBody()->getOps<fir::CallOp>())
      if (std::optional<std::string> reason = whyNotScalarOp(call))
        return kernel.refuse(*reason);
    if (std::optional<std::string> reason = whyNotScalarOp(&op))
      return kernel.refuse(*reason);
  }
  Value result = translate(elemental.getBody()->getTerminator()->getOperand(0));
  if (!result)
    return nullptr;
  if (inputs.empty())
    return kernel.refuse("an array constructor reads no array");

  // A logical array may be given its elements as i1.
  Type element =
      convertScalarType(hlfir::getFortranElementType(elemental.getType()));
  linalg::YieldOp::create(b, buildConversion(b, result, element));
  body->addArgument(element, b.getLoc());

  Value init = kernel.createEmptyLike(inputs.front(), element);
  unsigned rank = elemental.getIndices().size();
  auto generic = linalg::GenericOp::create(
      kernel, elemental.getLoc(), init.getType(), inputs, init,
      SmallVector<AffineMap>(inputs.size() + 1, b.getMultiDimIdentityMap(rank)),
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel));
  generic.getRegion().push_back(body.release());
  return generic.getResult(0);
}

Value KernelBuilder::ElementalLifter::translate(Value value) {
  if (Value known = translated.lookup(value))
    return known;
  Value result;
  if (isOutside(value) && !value.getDefiningOp<arith::ConstantOp>())
    result = kernel.addInput(value);
  else if (Operation *op = value.getDefiningOp())
    result = translateOp(op);
  else
    return kernel.refuse("an element depends on its position");
  return translated[value] = result;
}

Value KernelBuilder::ElementalLifter::translateOp(Operation *op) {
  if (auto apply = dyn_cast<hlfir::ApplyOp>(op))
    return readElement(apply.getExpr(), apply.getIndices());
  if (auto load = dyn_cast<fir::LoadOp>(op)) {
    if (isOutside(load.getMemref()) &&
        !hlfir::Entity(load.getMemref()).mayBeOptional())
      return kernel.addInput(load.getMemref());
    auto element = load.getMemref().getDefiningOp<hlfir::DesignateOp>();
    if (!element || element.getComponent() || element.getComplexPart())
      return kernel.refuse("an element is not read straight from an array");
    return readElement(element.getMemref(), element.getIndices());
  }

  if (std::optional<std::string> reason = whyNotScalarOp(op))
    return kernel.refuse(*reason);
  if (!isa<arith::ConstantOp, fir::ConvertOp>(op) &&
      ++kernel.numOperations > maxOperations)
    return kernel.refuse("it has more than " + Twine(maxOperations) +
                         " operations");
  SmallVector<Value> operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(translate(operand)))
      return nullptr;
  // Parentheses around an array expression are an elemental of their own.
  if (isa<hlfir::NoReassocOp>(op))
    if (auto element = dyn_cast<BlockArgument>(operands[0]);
        element && element.getOwner() == body.get())
      if (auto inner =
              inputs[element.getArgNumber()].getDefiningOp<linalg::GenericOp>())
        forbidContraction(inner.getBody()->getTerminator()->getOperand(0));
  b.setLoc(op->getLoc());
  return convertScalarOp(b, op, operands);
}

/// Lowering reads the element at a position as `position + (lbound - 1)`. No
/// subscript that the user wrote looks like that, since those are integers.
static bool isAtPosition(Value index, Value position) {
  using matchers::m_Any;
  using matchers::m_Val;
  return index == position ||
         matchPattern(
             index, m_Op<arith::AddIOp>(m_Val(position),
                                        m_Op<arith::SubIOp>(m_Any(), m_One())));
}

Value KernelBuilder::ElementalLifter::readElement(Value array,
                                                  ValueRange indices) {
  if (!isOutside(array) ||
      !llvm::equal(indices, elemental.getIndices(), isAtPosition))
    return kernel.refuse("an array is not read in element order");
  Value tensor = kernel.liftArray(array);
  if (!tensor)
    return nullptr;
  inputs.push_back(tensor);
  return body->addArgument(getElementTypeOrSelf(tensor), b.getLoc());
}

KernelBuilder::KernelBuilder(Location loc)
    : ImplicitLocOpBuilder(loc, loc.getContext()) {
  kernel.function = func::FuncOp::create(loc, "", getFunctionType({}, {}));
  setInsertionPointToStart(kernel.function->addEntryBlock());
}

std::nullptr_t KernelBuilder::refuse(const Twine &reason) {
  refusal = reason.str();
  return nullptr;
}

Value KernelBuilder::addInput(Value value) {
  if (Value known = arguments.lookup(value))
    return known;
  Type type = convertType(value.getType());
  if (!type)
    return refuse("kernels do not take " +
                  describeType(hlfir::getFortranElementType(value.getType())) +
                  " values");
  if (fir::isa_volatile_type(value.getType()))
    return refuse("an operand is volatile");
  if (hlfir::Entity(value).isAssumedRank())
    return refuse("an operand has an assumed rank");
  kernel.inputs.push_back(value);
  return arguments[value] = getBlock()->addArgument(type, value.getLoc());
}

Value KernelBuilder::addOutput(Type type) {
  type = convertType(type);
  if (!isa<TensorType>(type))
    type = RankedTensorType::get({}, type);
  return getBlock()->addArgument(type, getLoc());
}

Value KernelBuilder::createEmptyLike(Value tensor, Type elementType) {
  return tensor::EmptyOp::create(
      *this, tensor::getMixedSizes(*this, getLoc(), tensor), elementType);
}

Value KernelBuilder::createCopy(Value source, AffineMap sourceMap,
                                Value destination) {
  unsigned rank = sourceMap.getNumDims();
  return linalg::GenericOp::create(
             *this, destination.getType(), source, destination,
             ArrayRef{sourceMap, getMultiDimIdentityMap(rank)},
             SmallVector<utils::IteratorType>(rank,
                                              utils::IteratorType::parallel),
             [](OpBuilder &b, Location loc, ValueRange elements) {
               linalg::YieldOp::create(b, loc, elements.front());
             })
      .getResult(0);
}

Value KernelBuilder::liftArray(Value array) {
  if (Value known = tensors.lookup(array))
    return known;
  if (Value input = arguments.lookup(array))
    return input;
  Operation *producer = array.getDefiningOp();
  // Flang reads these in place, where a kernel would need a temporary.
  if (isa_and_present<hlfir::CShiftOp, hlfir::EOShiftOp, hlfir::ReshapeOp>(
          producer))
    return refuse("kernels cannot read through " +
                  producer->getName().stripDialect());
  if (!isa_and_present<hlfir::ElementalOp, hlfir::TransposeOp>(producer) ||
      !convertType(array.getType()))
    return addInput(array);

  if (kernel.absorbed.size() > 2 * maxOperations)
    return refuse("it has more than " + Twine(maxOperations) + " operations");
  kernel.absorbed.insert(producer);
  Value result;
  if (auto elemental = dyn_cast<hlfir::ElementalOp>(producer)) {
    result = ElementalLifter(*this, elemental).lift();
  } else if (Value source = liftArray(producer->getOperand(0))) {
    SmallVector<OpFoldResult> extents =
        tensor::getMixedSizes(*this, getLoc(), source);
    std::swap(extents[0], extents[1]);
    result = createCopy(
        source, AffineMap::getPermutationMap(ArrayRef{1U, 0U}, getContext()),
        tensor::EmptyOp::create(*this, extents, getElementTypeOrSelf(source)));
  }
  return tensors[array] = result;
}

LiftedKernel KernelBuilder::finishWithCopy(Value tensor, Type hostType) {
  unsigned rank = cast<ShapedType>(tensor.getType()).getRank();
  return finish(
      createCopy(tensor, getMultiDimIdentityMap(rank), addOutput(hostType)));
}

LiftedKernel KernelBuilder::finish(Value result) {
  func::ReturnOp::create(*this, result);
  kernel.function->setType(
      getFunctionType(getBlock()->getArgumentTypes(), result.getType()));
  return std::move(kernel);
}
