//===- Schedule.cpp - The order and width of a kernel's loops -------------===//

#include "Schedule.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace ferry;
using namespace ferry::cpu;

unsigned cpu::getBytes(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return 2 * getBytes(complex.getElementType());
  return llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
}

Type cpu::getPartType(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return complex.getElementType();
  return element.isBF16() ? Float32Type::get(element.getContext()) : element;
}

/// The operand whose layout the loops follow.
static const Access &getLeader(const ArrayKernel &kernel) {
  if (kernel.accumulators.empty())
    return kernel.output;
  auto rate = [&](const Access &input) {
    return std::pair(input.loops.size(),
                     !kernel.output.loops.empty() &&
                         input.uses(kernel.output.loops.back()));
  };
  return *llvm::max_element(
      kernel.inputs,
      [&](const Access &a, const Access &b) { return rate(a) < rate(b); });
}

static int64_t countOperations(Operation &op) {
  if (isa<arith::ConstantOp, complex::CreateOp, complex::ReOp, complex::ImOp>(
          op))
    return 0;
  if (isa<arith::DivFOp, math::SqrtOp>(op))
    return 12;
  // These are done lane by lane.
  if (isa<arith::DivSIOp, arith::RemSIOp, arith::FPToSIOp>(op))
    return 40;
  if (isa<complex::AbsOp, arith::RemFOp>(op) ||
      (isa<math::MathDialect>(op.getDialect()) &&
       !isa<math::AbsFOp, math::AbsIOp, math::CopySignOp, math::FmaOp>(op)))
    return 300;
  if (isa<complex::ComplexDialect>(op.getDialect()))
    return isa<complex::MulOp>(op) ? 6 : 2;
  return op.getResult(0).getType().isBF16() ? 6 : 1;
}

Schedule::Schedule(const ArrayKernel &kernel) : kernel(kernel) {
  const Access &leader = getLeader(kernel);
  for (unsigned loop : llvm::seq(kernel.getNumLoops()))
    if (!leader.uses(loop))
      order.push_back(loop);
  llvm::append_range(order, leader.loops);
  unsigned vectorLoop = order.pop_back_val();
  auto isReductionLoop = [&](unsigned loop) {
    return kernel.isReduction[loop];
  };
  auto reductions = llvm::filter_to_vector(order, isReductionLoop);
  llvm::erase_if(order, isReductionLoop);
  llvm::append_range(order, reductions);

  if (kernel.accumulators.empty()) {
    const auto *transposed = llvm::find_if(kernel.inputs, [&](const Access &a) {
      return a.uses(vectorLoop) && a.loops.back() != vectorLoop;
    });
    hasTransposes = transposed != kernel.inputs.end();
    if (hasTransposes) {
      llvm::erase(order, transposed->loops.back());
      order.push_back(transposed->loops.back());
    }
  }
  order.push_back(vectorLoop);

  for (unsigned loop : llvm::drop_begin(llvm::reverse(leader.loops))) {
    auto follows = [&](const Access &access) {
      return access.uses(loop) == access.uses(vectorLoop);
    };
    if (hasTransposes || !follows(kernel.output) ||
        !llvm::all_of(kernel.inputs, follows))
      break;
    collapsible.push_back(getPosition(loop));
  }

  auto widenTo = [&](Type type) {
    laneBytes = std::max(laneBytes, getBytes(getPartType(type)));
  };
  for (Value argument : kernel.body->getArguments())
    widenTo(argument.getType());
  for (Operation &op : kernel.body->without_terminator()) {
    widenTo(op.getResult(0).getType());
    operations += countOperations(op);
  }
}

unsigned Schedule::getPosition(unsigned kernelLoop) const {
  return llvm::find(order, kernelLoop) - order.begin();
}

std::optional<unsigned>
Schedule::getContiguousLoop(const Access &access) const {
  if (!access.uses(order.back()))
    return std::nullopt;
  unsigned fastest = getPosition(access.loops.back());
  if (fastest == getVectorLoop() ||
      (hasTransposes && fastest == getVectorLoop() - 1))
    return fastest;
  return std::nullopt;
}

int64_t Schedule::getPicoseconds(bool isContiguous) const {
  // Rough rates of a core whose data is in its second-level cache.
  constexpr int64_t perByte = 15, perStridedElement = 250, perLaneByte = 3;
  int64_t memory = 0;
  for (const Access &access : llvm::concat<const Access>(
           ArrayRef(kernel.inputs), ArrayRef(kernel.output))) {
    if (access.loops.size() < size())
      continue;
    memory += isContiguous && getContiguousLoop(access)
                  ? perByte * getBytes(access.getElementType())
                  : perStridedElement;
  }
  if (hasTransposes)
    memory *= 2;
  return std::max({memory, operations * laneBytes * perLaneByte, perByte});
}

unsigned Schedule::getUnroll() const {
  if (operations > 40)
    return 1;
  bool isComplex = isa<ComplexType>(kernel.output.getElementType());
  return operations > 16 || isComplex ? 2 : 4;
}
