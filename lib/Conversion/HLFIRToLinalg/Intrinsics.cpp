//===- Intrinsics.cpp - The reducing intrinsics in the host ---------------===//

#include "Intrinsics.h"
#include "ScalarOps.h"

#include "ferry/Dialect/FerryOps.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ferry;
using arith::CmpIPredicate;

std::optional<Reduction> Reduction::match(Operation *op) {
  StringRef name = op->getName().stripDialect();
  return TypeSwitch<Operation *, std::optional<Reduction>>(op)
      .Case<hlfir::SumOp, hlfir::ProductOp, hlfir::MaxvalOp, hlfir::MinvalOp>(
          [&](auto call) {
            return Reduction{op, name, call.getArray(), call.getDim(),
                             call.getMask()};
          })
      .Case<hlfir::MaxlocOp, hlfir::MinlocOp>([&](auto call) {
        return Reduction{
            op, name,          call.getArray(), call.getDim(), call.getMask(),
            {}, call.getBack()};
      })
      .Case<hlfir::AllOp, hlfir::AnyOp, hlfir::CountOp>([&](auto call) {
        return Reduction{op, name, call.getMask(), call.getDim()};
      })
      .Case([&](hlfir::DotProductOp call) {
        return Reduction{op, name, call.getLhs(), {}, {}, call.getRhs()};
      })
      .Case([&](ReduceOp call) {
        return Reduction{op,
                         call.getIntrinsic(),
                         call.getArray(),
                         call.getDim(),
                         call.getMask(),
                         call.getValue(),
                         call.getBack()};
      })
      .Default(std::nullopt);
}

StringRef ferry::getIntrinsicName(Operation *op) {
  if (std::optional<Reduction> reduction = Reduction::match(op))
    return reduction->name;
  return isa<hlfir::MatmulOp>(op) ? "matmul" : "";
}

Extents ferry::checkShapes(HostBuilder &b, Operation *op) {
  if (isa<hlfir::MatmulOp, hlfir::DotProductOp>(op)) {
    Extents extents = b.getExtents(op->getOperand(0));
    Extents rhs = b.getExtents(op->getOperand(1));
    b.requireEqual(rhs.size() == 1 ? "the size of the second argument"
                                   : "extent 1 of the second argument",
                   rhs.front(), extents.pop_back_val());
    llvm::append_range(extents, llvm::drop_begin(rhs));
    return extents;
  }
  Reduction reduction = *Reduction::match(op);
  Value rank = b.index(hlfir::Entity(reduction.array).getRank());
  if (!reduction.dim)
    return reduction.isLocation() ? Extents{rank} : Extents();

  Value dim = b.toIndex(reduction.dim);
  Value isBad = b.compare(CmpIPredicate::uge,
                          b.make<arith::SubIOp>(dim, b.index(1)), rank);
  if (!matchPattern(isBad, m_Zero()))
    b.genIfThen(b.loc, isBad)
        .genThen(
            [&] { b.call("ferry_rt_stop_bad_dim", {b.site(), dim, rank}); })
        .end();
  return b.dropExtent(b.getExtents(reduction.array), dim);
}

void ferry::checkMask(HostBuilder &b, const Reduction &reduction) {
  if (!reduction.mask || hlfir::Entity(reduction.mask).isScalar())
    return;
  Extents expected = b.getExtents(reduction.array);
  Extents found = b.getExtents(reduction.mask);
  for (unsigned dim : llvm::seq(found.size()))
    b.requireEqual("extent " + Twine(dim + 1) + " of the mask", found[dim],
                   expected[dim]);
}

void ferry::storeSubscripts(HostBuilder &b, const Reduction &reduction,
                            Value position, Value variable) {
  position = b.toIndex(position);
  Value zero = b.index(0), one = b.index(1);
  Value isFound = b.compare(CmpIPredicate::ne, position, zero);
  Value rest = b.make<arith::SubIOp>(position, one);
  Extents extents = b.getExtents(reduction.array);
  for (auto [dim, extent] : llvm::enumerate(extents)) {
    Value offset = rest;
    if (dim + 1 < extents.size()) {
      Value divisor = b.make<arith::MaxSIOp>(extent, one);
      offset = b.make<arith::RemUIOp>(rest, divisor);
      rest = b.make<arith::DivUIOp>(rest, divisor);
    }
    Value subscript = b.make<arith::SelectOp>(
        isFound, b.make<arith::AddIOp>(offset, one), zero);
    hlfir::Entity element = hlfir::getElementAt(
        b.loc, b, hlfir::Entity(variable), b.index(dim + 1));
    hlfir::AssignOp::create(
        b, b.loc,
        b.createConvert(b.loc, element.getFortranElementType(), subscript),
        element);
  }
}

void ferry::convertMatrixOperands(HostBuilder &b, hlfir::MatmulOp matmul) {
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
    Value shape = fir::ShapeOp::create(b, b.loc, b.getExtents(source));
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
