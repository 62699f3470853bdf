//===- Lifter.cpp - Replacing an array operation with launches ------------===//
//
// The kernels are built first, and the host changes only once they all exist.
// It then checks shapes, finds a destination and launches. A `dim` known only
// at run time, or a mask that may be absent, gets a kernel for each case.
//
//===----------------------------------------------------------------------===//

#include "Lifter.h"
#include "Destination.h"
#include "Reductions.h"
#include "ScalarOps.h"

#include "ferry/Dialect/FerryOps.h"

#include "flang/Optimizer/Dialect/Support/FIRContext.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ferry;
using arith::CmpIPredicate;

namespace {

/// One way to compute an operation.
struct Case {
  LiftedKernel kernel;
  /// The value, from 1, that a `dim` given at run time must have.
  unsigned dim = 0;
  /// Whether a mask that may be absent must be present.
  bool hasMask = false;
};

struct Plan {
  SmallVector<Case, 1> cases;
  /// The `dim` and the mask that choose between the cases, or null.
  Value variableDim, optionalMask;
};

struct ReductionOperands {
  Combiner combiner;
  Value array, dim, mask;
};

using Extents = SmallVector<Value, 4>;

} // namespace

StringRef ferry::getLiftableName(Operation *op) {
  if (isa<hlfir::SumOp, hlfir::ProductOp, hlfir::MaxvalOp, hlfir::MinvalOp,
          hlfir::DotProductOp, hlfir::MatmulOp, hlfir::TransposeOp>(op))
    return op->getName().stripDialect();
  return "";
}

static std::optional<ReductionOperands> asReduction(Operation *op) {
  auto with = [](Combiner combiner) {
    return [=](auto op) {
      return ReductionOperands{combiner, op.getArray(), op.getDim(),
                               op.getMask()};
    };
  };
  return TypeSwitch<Operation *, std::optional<ReductionOperands>>(op)
      .Case<hlfir::SumOp>(with(Combiner::Sum))
      .Case<hlfir::ProductOp>(with(Combiner::Product))
      .Case<hlfir::MaxvalOp>(with(Combiner::Max))
      .Case<hlfir::MinvalOp>(with(Combiner::Min))
      .Default(std::nullopt);
}

/// Adds the cases of a reduction to `plan`, or returns why it cannot.
static std::string
planReduction(Operation *op, const ReductionOperands &operands, Plan &plan) {
  unsigned rank = hlfir::Entity(operands.array).getRank();
  SmallVector<std::optional<unsigned>> dims;
  std::optional<int64_t> constant =
      operands.dim ? fir::getIntIfConstant(operands.dim) : std::nullopt;
  if (!operands.dim) {
    dims.emplace_back();
  } else if (constant && *constant >= 1 && *constant <= rank) {
    dims.emplace_back(*constant - 1);
  } else {
    plan.variableDim = operands.dim;
    llvm::append_range(dims, llvm::seq(rank));
  }
  SmallVector<Value, 2> masks{operands.mask};
  if (operands.mask && hlfir::Entity(operands.mask).mayBeOptional()) {
    plan.optionalMask = operands.mask;
    masks.emplace_back();
  }

  for (std::optional<unsigned> dim : dims) {
    for (Value mask : masks) {
      KernelBuilder b(op->getLoc());
      std::optional<LiftedKernel> kernel =
          liftReduction(b, op, {operands.combiner, operands.array, mask, dim});
      if (!kernel)
        return b.getRefusal();
      plan.cases.push_back({std::move(*kernel), dim ? *dim + 1 : 0, !!mask});
    }
  }
  return "";
}

static std::string makePlan(Operation *op, Plan &plan) {
  Value result = op->getResult(0);
  Type element = hlfir::getFortranElementType(result.getType());
  if (!convertScalarType(element))
    return "kernels do not take " + describeType(element) + " values";
  if (std::optional<ReductionOperands> operands = asReduction(op))
    return planReduction(op, *operands, plan);

  KernelBuilder b(op->getLoc());
  std::optional<LiftedKernel> kernel;
  if (isa<hlfir::MatmulOp, hlfir::DotProductOp>(op))
    kernel = liftContraction(b, op);
  else if (Value tensor = b.liftArray(result))
    kernel = b.finishWithCopy(tensor, result.getType());
  if (kernel)
    plan.cases.push_back({std::move(*kernel)});
  return b.getRefusal();
}

static Extents getExtents(HostBuilder &b, Value array) {
  if (auto transpose = array.getDefiningOp<hlfir::TransposeOp>())
    return Extents(llvm::reverse(getExtents(b, transpose.getArray())));
  Extents extents(hlfir::genExtentsVector(b.loc, b, hlfir::Entity(array)));
  for (Value &extent : extents)
    extent = b.createConvert(b.loc, b.getIndexType(), extent);
  return extents;
}

static Value getDim(HostBuilder &b, Value dim) {
  if (std::optional<int64_t> constant = fir::getIntIfConstant(dim))
    return b.index(*constant);
  return b.createConvert(
      b.loc, b.getIndexType(),
      hlfir::loadTrivialScalar(b.loc, b, hlfir::Entity(dim)));
}

/// The extents of the result of `op`, after checks that its operands conform.
static Extents checkShapes(HostBuilder &b, Operation *op) {
  if (isa<hlfir::MatmulOp, hlfir::DotProductOp>(op)) {
    Extents extents = getExtents(b, op->getOperand(0));
    Extents rhs = getExtents(b, op->getOperand(1));
    b.requireEqual(rhs.size() == 1 ? "the size of the second argument"
                                   : "extent 1 of the second argument",
                   rhs.front(), extents.pop_back_val());
    llvm::append_range(extents, llvm::drop_begin(rhs));
    return extents;
  }
  std::optional<ReductionOperands> reduction = asReduction(op);
  if (!reduction)
    return getExtents(b, op->getResult(0));
  if (!reduction->dim)
    return {};

  Extents source = getExtents(b, reduction->array), extents;
  Value dim = getDim(b, reduction->dim);
  Value rank = b.index(int64_t(source.size()));
  Value isBad = b.compare(CmpIPredicate::uge,
                          b.make<arith::SubIOp>(dim, b.index(1)), rank);
  if (!matchPattern(isBad, m_Zero()))
    b.genIfThen(b.loc, isBad)
        .genThen(
            [&] { b.call("ferry_rt_stop_bad_dim", {b.site(), dim, rank}); })
        .end();
  for (int64_t i = 1; i < int64_t(source.size()); ++i)
    extents.push_back(
        b.make<arith::SelectOp>(b.compare(CmpIPredicate::slt, b.index(i), dim),
                                source[i - 1], source[i]));
  return extents;
}

static void checkMask(HostBuilder &b, const ReductionOperands &reduction) {
  if (hlfir::Entity(reduction.mask).isScalar())
    return;
  Extents expected = getExtents(b, reduction.array);
  Extents found = getExtents(b, reduction.mask);
  for (unsigned dim : llvm::seq(found.size()))
    b.requireEqual("extent " + Twine(dim + 1) + " of the mask", found[dim],
                   expected[dim]);
}

/// The condition under which `alternative` applies, or null for always.
static Value buildCondition(HostBuilder &b, const Plan &plan,
                            const Case &alternative) {
  if (plan.cases.size() == 1)
    return nullptr;
  Value condition = b.createBool(b.loc, true);
  if (plan.variableDim)
    condition = b.compare(CmpIPredicate::eq, getDim(b, plan.variableDim),
                          b.index(alternative.dim));
  if (!plan.optionalMask)
    return condition;
  Value isPresent = b.make<fir::IsPresentOp>(b.getI1Type(), plan.optionalMask);
  return b.make<arith::AndIOp>(
      condition, b.compare(CmpIPredicate::eq, isPresent,
                           b.createBool(b.loc, alternative.hasMask)));
}

/// The packed matrix product takes one type, so convert operands beforehand.
static void convertMatrixOperands(HostBuilder &b, hlfir::MatmulOp matmul) {
  Type type = hlfir::getFortranElementType(matmul.getType());
  if (hlfir::Entity(matmul).getRank() != 2 || !convertScalarType(type) ||
      isa<fir::LogicalType>(type))
    return;
  for (OpOperand &operand : matmul->getOpOperands()) {
    hlfir::Entity source(operand.get());
    if (source.getFortranElementType() == type)
      continue;
    b.setInsertionPoint(matmul);
    auto convert = [&](Location loc, fir::FirOpBuilder &body, ValueRange at) {
      return hlfir::Entity(body.convertWithSemantics(
          loc, type, hlfir::loadElementAt(loc, body, source, at)));
    };
    Value shape = fir::ShapeOp::create(b, b.loc, getExtents(b, source));
    operand.set(hlfir::genElementalOp(b.loc, b, type, shape, {}, convert,
                                      /*isUnordered=*/true));
    // After the result's uses, so that it does not part them from the product.
    Operation *last = matmul;
    for (Operation *user : matmul->getUsers())
      if (Operation *ancestor =
              matmul->getBlock()->findAncestorOpInBlock(*user))
        if (last->isBeforeInBlock(ancestor) &&
            !ancestor->hasTrait<OpTrait::IsTerminator>())
          last = ancestor;
    b.setInsertionPointAfter(last);
    hlfir::DestroyOp::create(b, b.loc, operand.get());
  }
}

Lifter::Lifter(ModuleOp host, RewriterBase &rewriter)
    : host(host), rewriter(rewriter), symbols(host),
      kinds(fir::getKindMapping(host)) {}

SymbolRefAttr Lifter::addKernel(Operation *function, StringRef name) {
  if (!kernels) {
    kernels = ModuleOp::create(host.getLoc(), kernelModuleName);
    symbols.insert(kernels);
  }
  SymbolTable::setSymbolName(function,
                             (name + "_" + Twine(numKernels++)).str());
  kernels.push_back(function);
  return SymbolRefAttr::get(kernels.getSymNameAttr(),
                            SymbolRefAttr::get(function));
}

void Lifter::eraseIfUnused(Operation *op) {
  if (!llvm::all_of(op->getUsers(), llvm::IsaPred<hlfir::DestroyOp>))
    return;
  for (Operation *destroy : llvm::to_vector(op->getUsers()))
    rewriter.eraseOp(destroy);
  rewriter.eraseOp(op);
}

void Lifter::resolveShapeQueries(Operation *transpose) {
  for (Operation *user : llvm::to_vector(transpose->getUsers())) {
    if (!isa<hlfir::ShapeOfOp>(user))
      continue;
    HostBuilder b(user, "", kinds, symbols);
    rewriter.replaceOp(
        user,
        fir::ShapeOp::create(b, b.loc, getExtents(b, transpose->getResult(0))));
  }
}

Lifter::Outcome Lifter::lift(Operation *op, StringRef name) {
  HostBuilder b(op, name, kinds, symbols);
  if (auto matmul = dyn_cast<hlfir::MatmulOp>(op))
    convertMatrixOperands(b, matmul);
  Plan plan;
  Outcome outcome{makePlan(op, plan)};
  if (!outcome.refusal.empty())
    return outcome;

  // An absent mask has no address to test for overlap.
  hlfir::AssignOp assign =
      plan.optionalMask ? nullptr : findDirectAssignment(op);
  b.setInsertionPoint(assign ? assign : op);
  Extents extents = checkShapes(b, op);

  // The first case reads everything that any other does.
  const LiftedKernel &first = plan.cases.front().kernel;
  IRMapping variables;
  SmallVector<hlfir::AssociateOp> associations;
  for (Value input : first.inputs) {
    if (!isa<hlfir::ExprType>(input.getType()))
      continue;
    associations.push_back(hlfir::genAssociateExpr(
        b.loc, b, hlfir::Entity(input), input.getType(), ".ferry.operand"));
    variables.map(input, associations.back().getBase());
    outcome.materialized.push_back(input.getDefiningOp());
  }
  auto getVariables = [&](const LiftedKernel &kernel) {
    return llvm::map_to_vector(kernel.inputs, [&](Value input) {
      return variables.lookupOrDefault(input);
    });
  };

  auto launchCases = [&](Value output) {
    for (Case &alternative : plan.cases) {
      Value condition = buildCondition(b, plan, alternative);
      auto branch =
          condition ? fir::IfOp::create(b, b.loc, condition, false) : nullptr;
      OpBuilder::InsertionGuard guard(b);
      if (branch)
        b.setInsertionPointToStart(&branch.getThenRegion().front());
      if (auto reduction = asReduction(op); reduction && alternative.hasMask)
        checkMask(b, *reduction);
      LaunchOp::create(b, b.loc, b.getStringAttr(name),
                       addKernel(alternative.kernel.function.release(), name),
                       getVariables(alternative.kernel), output);
    }
  };
  if (assign) {
    defineInPlace(b, assign, extents, getVariables(first), launchCases);
  } else {
    Value result = op->getResult(0);
    result.replaceAllUsesWith(
        defineInTemporary(b, result.getType(), extents, launchCases));
  }
  for (hlfir::AssociateOp association : associations)
    hlfir::EndAssociateOp::create(b, b.loc, association);

  if (assign)
    rewriter.eraseOp(assign);
  auto producers = llvm::filter_to_vector(
      first.absorbed, [&](Operation *absorbed) { return absorbed != op; });
  outcome.numFused = producers.size();
  eraseIfUnused(op);
  for (Operation *producer : producers)
    eraseIfUnused(producer);
  return outcome;
}
