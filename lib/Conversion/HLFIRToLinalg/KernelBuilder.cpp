//===- KernelBuilder.cpp - Array expressions as tensors -------------------===//
//
// Each elementwise operation and transpose becomes one linalg.generic, and what
// they read becomes an argument. Dimensions are reversed on the way.
//
// The kernel reads its arrays where the consuming operation stands rather than
// where each producer did. That is sound because evaluating one part of a
// statement may not affect another (Fortran 2023, 10.1.4).
//
//===----------------------------------------------------------------------===//

#include "KernelBuilder.h"
#include "ScalarOps.h"

#include "ferry/Analysis/HostValues.h"
#include "ferry/Dialect/FerryOps.h"

#include "flang/Optimizer/Builder/HLFIRTools.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace ferry;

/// Fusion is quadratic, and a larger body would spill its registers anyway.
static constexpr size_t maxOperations = 200;

bool ferry::isAbsorbable(Operation *op) {
  return isa_and_present<hlfir::ElementalOp, hlfir::TransposeOp,
                         hlfir::CShiftOp, hlfir::EOShiftOp>(op);
}

static Type convertType(Type hostType) {
  Type element = convertScalarType(hlfir::getFortranElementType(hostType));
  auto array = dyn_cast<fir::SequenceType>(
      hlfir::getFortranElementOrSequenceType(hostType));
  if (!element || !array)
    return element;
  return RankedTensorType::get(llvm::to_vector(llvm::reverse(array.getShape())),
                               element);
}

/// Inside `where`, this marks what is evaluated without the mask. A kernel may
/// mask it all the same, since it has no side effects.
static Value skipExactlyOnce(Value value) {
  while (auto once = value.getDefiningOp<hlfir::ExactlyOnceOp>())
    value = once.getBody().front().back().getOperand(0);
  return value;
}

static unsigned getRank(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getRank();
}

static SmallVector<utils::IteratorType> getParallelLoops(unsigned rank) {
  return SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel);
}

KernelBuilder::KernelBuilder(Location loc, SymbolTable &symbols)
    : ImplicitLocOpBuilder(loc, loc.getContext()), symbols(symbols) {
  kernel.function = func::FuncOp::create(loc, "", getFunctionType({}, {}));
  setInsertionPointToStart(kernel.function->addEntryBlock());
}

std::nullptr_t KernelBuilder::refuse(const Twine &reason) {
  refusal = reason.str();
  return nullptr;
}

bool KernelBuilder::countOperation() {
  if (++numOperations <= maxOperations &&
      kernel.absorbed.size() <= 2 * maxOperations)
    return true;
  refuse("it has more than " + Twine(maxOperations) + " operations");
  return false;
}

std::optional<unsigned> KernelBuilder::findInput(Value value, Type type) const {
  for (auto [i, input] : llvm::enumerate(kernel.inputs))
    if ((!type || getBlock()->getArgument(i).getType() == type) &&
        isSameValue(input, value))
      return i;
  return std::nullopt;
}

Value KernelBuilder::addInput(Value value, Type type) {
  if (!type)
    type = convertType(value.getType());
  if (!type)
    return refuse("kernels do not take " +
                  describeType(hlfir::getFortranElementType(value.getType())) +
                  " values");
  if (std::optional<unsigned> known = findInput(value, type))
    return getBlock()->getArgument(*known);
  if (fir::isa_volatile_type(value.getType()))
    return refuse("an operand is volatile");
  if (hlfir::Entity(value).isAssumedRank())
    return refuse("an operand has an assumed rank");
  kernel.inputs.push_back(value);
  return getBlock()->insertArgument(kernel.inputs.size() - 1, type,
                                    value.getLoc());
}

Value KernelBuilder::addOutput(Type type) {
  type = convertType(type);
  if (!isa<TensorType>(type))
    type = RankedTensorType::get({}, type);
  return getBlock()->addArgument(type, getLoc());
}

void KernelBuilder::define(Value variable, Value tensor) {
  definitions.emplace_back(variable, tensor);
  recentReads.push_back(variable);
}

unsigned KernelBuilder::takeSharedReads() {
  unsigned shared = llvm::count_if(recentReads, [&](Value recent) {
    return llvm::any_of(earlierReads, [&](Value earlier) {
      return isSameValue(earlier, recent);
    });
  });
  llvm::append_range(earlierReads, std::exchange(recentReads, {}));
  return shared;
}

std::optional<SmallVector<Value>> KernelBuilder::liftExtents(Value array) {
  array = skipExactlyOnce(array);
  Operation *producer = array.getDefiningOp();
  SmallVector<Value> extents;
  if (findInput(array) || !isAbsorbable(producer)) {
    Value tensor = addInput(array);
    if (!tensor)
      return std::nullopt;
    for (unsigned dim : llvm::seq(getRank(tensor)))
      extents.push_back(arith::IndexCastOp::create(
          *this, getI64Type(), tensor::DimOp::create(*this, tensor, dim)));
    return extents;
  }
  if (auto elemental = dyn_cast<hlfir::ElementalOp>(producer)) {
    auto shape = elemental.getShape().getDefiningOp<fir::ShapeOp>();
    if (!shape) {
      refuse("its shape is not known in time");
      return std::nullopt;
    }
    for (Value extent : llvm::reverse(shape.getExtents()))
      extents.push_back(addInput(extent, getI64Type()));
    return extents;
  }
  auto source = liftExtents(producer->getOperand(0));
  if (source && isa<hlfir::TransposeOp>(producer))
    std::reverse(source->begin(), source->end());
  return source;
}

Value KernelBuilder::createPositions(ValueRange extents,
                                     ArrayRef<int64_t> shape) {
  return PositionsOp::create(*this, RankedTensorType::get(shape, getI64Type()),
                             extents);
}

Value KernelBuilder::createEmptyLike(Value tensor, Type elementType) {
  return tensor::EmptyOp::create(
      *this, tensor::getMixedSizes(*this, getLoc(), tensor), elementType);
}

/// One generic from the tensors among `operands` to `inits`.
static ValueRange createElementwise(
    ImplicitLocOpBuilder &b, ValueRange operands, ValueRange inits,
    function_ref<SmallVector<Value>(ImplicitLocOpBuilder &, ValueRange)>
        combine) {
  auto isTensor = [](Value value) { return isa<TensorType>(value.getType()); };
  auto tensors = llvm::filter_to_vector(operands, isTensor);
  unsigned rank = getRank(inits.front());
  auto buildBody = [&](OpBuilder &builder, Location loc, ValueRange arguments) {
    ImplicitLocOpBuilder body(loc, builder);
    auto next = arguments.begin();
    auto elements = llvm::map_to_vector(operands, [&](Value operand) {
      return isTensor(operand) ? *next++ : operand;
    });
    linalg::YieldOp::create(body, combine(body, elements));
  };
  return linalg::GenericOp::create(
             b, inits.getTypes(), tensors, inits,
             SmallVector<AffineMap>(tensors.size() + inits.size(),
                                    b.getMultiDimIdentityMap(rank)),
             getParallelLoops(rank), buildBody)
      .getResults();
}

Value KernelBuilder::createMap(
    ValueRange operands, Value like, Type elementType,
    function_ref<Value(ImplicitLocOpBuilder &, ValueRange)> combine) {
  return createElementwise(
             *this, operands, createEmptyLike(like, elementType),
             [&](ImplicitLocOpBuilder &body, ValueRange elements) {
               return SmallVector<Value>{combine(body, elements)};
             })
      .front();
}

Value KernelBuilder::liftVariable(Value array) {
  for (auto [variable, tensor] : llvm::reverse(definitions)) {
    if (!isSameValue(variable, array))
      continue;
    if (isReordering)
      return refuse("it reads other elements of an array that it defines");
    recentReads.push_back(array);
    return tensor;
  }
  Value tensor = addInput(array);
  if (!tensor || !isa<TensorType>(tensor.getType()))
    return tensor;
  if (isReordering)
    kernel.reordered.insert(
        kernel.inputs[cast<BlockArgument>(tensor).getArgNumber()]);
  else
    recentReads.push_back(array);
  return tensor;
}

Value KernelBuilder::liftTranspose(Value source) {
  source = liftReordered(source);
  if (!source)
    return nullptr;
  SmallVector<OpFoldResult> extents =
      tensor::getMixedSizes(*this, getLoc(), source);
  std::swap(extents[0], extents[1]);
  Value init =
      tensor::EmptyOp::create(*this, extents, getElementTypeOrSelf(source));
  AffineMap swapped =
      AffineMap::getPermutationMap(ArrayRef{1U, 0U}, getContext());
  return linalg::GenericOp::create(
             *this, init.getType(), source, init,
             ArrayRef{swapped, getMultiDimIdentityMap(2)}, getParallelLoops(2),
             [](OpBuilder &b, Location loc, ValueRange elements) {
               linalg::YieldOp::create(b, loc, elements.front());
             })
      .getResult(0);
}

/// Moves the shift up to the arguments, where it costs only an offset. Returns
/// null, without a refusal, if it cannot.
Value KernelBuilder::shift(Value tensor, unsigned dimension, Value amount,
                           Value fill) {
  if (auto generic = tensor.getDefiningOp<linalg::GenericOp>()) {
    if (fill)
      return nullptr;
    SmallVector<Value> inputs;
    for (OpOperand *input : generic.getDpsInputOperands()) {
      auto position = generic.getMatchingIndexingMap(input).getResultPosition(
          getAffineDimExpr(dimension));
      if (!inputs.emplace_back(
              position ? shift(input->get(), *position, amount, fill)
                       : input->get()))
        return nullptr;
    }
    auto copy = cast<linalg::GenericOp>(clone(*generic));
    copy.getInputsMutable().assign(inputs);
    return copy.getResult(0);
  }
  Value source = tensor;
  for (; auto inner = source.getDefiningOp<ShiftOp>();
       source = inner.getSource())
    if (inner.getDimension() == dimension)
      return nullptr;
  if (!isa<BlockArgument>(source))
    return nullptr;
  return ShiftOp::create(*this, tensor.getType(), tensor, amount, dimension,
                         fill);
}

Value KernelBuilder::liftShift(Operation *op) {
  auto endOff = dyn_cast<hlfir::EOShiftOp>(op);
  Value array = op->getOperand(0), count = op->getOperand(1);
  Value boundary = endOff ? endOff.getBoundary() : Value();
  Value dim = endOff ? endOff.getDim() : cast<hlfir::CShiftOp>(op).getDim();
  int64_t rank = hlfir::Entity(array).getRank();
  int64_t along = dim ? fir::getIntIfConstant(dim).value_or(0) : 1;
  if (along < 1 || along > rank)
    return refuse("the dimension of a shift is not a constant");
  if (hlfir::Entity(count).isArray() ||
      (endOff && (!boundary || hlfir::Entity(boundary).isArray() ||
                  hlfir::Entity(boundary).mayBeOptional())))
    return refuse("a shift or a boundary is not a plain scalar");

  Value source = liftReordered(array);
  Value amount =
      source && addInput(count) ? addInput(count, getI64Type()) : nullptr;
  Value fill = amount && boundary
                   ? addInput(boundary, getElementTypeOrSelf(source))
                   : nullptr;
  if (!amount || (boundary && !fill))
    return nullptr;
  if (Value result = shift(source, rank - along, amount, fill))
    return result;
  return shift(addInput(array), rank - along, amount, fill);
}

/// Narrower types and mixed ones need conversions that the product does best.
static bool canHaveEpilogue(Operation *op) {
  if (!isa_and_present<hlfir::MatmulOp>(op) ||
      !llvm::hasNItems(op->getUsers(), 2))
    return false;
  Type type = hlfir::getFortranElementType(op->getResult(0).getType());
  auto isOfType = [&](Type operand) {
    return hlfir::getFortranElementType(operand) == type;
  };
  return convertScalarType(type) == type &&
         (isa<ComplexType>(type) || type.getIntOrFloatBitWidth() >= 32) &&
         llvm::all_of(op->getOperandTypes(), isOfType);
}

Value KernelBuilder::liftArray(Value array) {
  if (Value known = tensors.lookup(array))
    return known;
  array = skipExactlyOnce(array);
  Operation *producer = array.getDefiningOp();
  if (takesProduct && !isReordering && canHaveEpilogue(producer)) {
    takesProduct = false;
    kernel.absorbed.insert(producer);
    llvm::SaveAndRestore reordering(isReordering, true);
    return tensors[array] = liftProduct(*this, producer);
  }
  // Flang reads this in place, where a kernel would need a temporary.
  if (isa_and_present<hlfir::ReshapeOp>(producer) && !findInput(array))
    return refuse("kernels cannot read through this reshape");
  if (!isAbsorbable(producer) || findInput(array) ||
      !convertType(array.getType()))
    return liftVariable(array);

  kernel.absorbed.insert(producer);
  if (kernel.absorbed.size() > 2 * maxOperations && !countOperation())
    return nullptr;
  Value result;
  if (isa<hlfir::ElementalOp>(producer))
    result = liftElemental(*this, producer);
  else if (isa<hlfir::TransposeOp>(producer))
    result = liftTranspose(producer->getOperand(0));
  else
    result = liftShift(producer);
  return tensors[array] = result;
}

Value KernelBuilder::liftReordered(Value array) {
  llvm::SaveAndRestore reordering(isReordering, true);
  return liftArray(array);
}

LiftedKernel KernelBuilder::finishWithCopies(ValueRange results,
                                             ValueRange outputs) {
  return finish(createElementwise(
      *this, results, outputs, [](ImplicitLocOpBuilder &, ValueRange elements) {
        return SmallVector<Value>(elements);
      }));
}

LiftedKernel KernelBuilder::finish(ValueRange results) {
  func::ReturnOp::create(*this, results);
  kernel.function->setType(
      getFunctionType(getBlock()->getArgumentTypes(), results.getTypes()));
  return std::move(kernel);
}
