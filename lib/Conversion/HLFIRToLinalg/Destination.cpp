//===- Destination.cpp - Where a kernel's result goes ---------------------===//
//
// `c = matmul(a, b)` stores straight into `c`. The right side must be evaluated
// before the left is defined (Fortran 2023, 10.2.1.3), so a run-time test sends
// the result through a temporary when `c` overlaps what the kernel reads.
//
//===----------------------------------------------------------------------===//

#include "Destination.h"
#include "ScalarOps.h"

#include "flang/Optimizer/Analysis/AliasAnalysis.h"

using namespace mlir;
using namespace ferry;
using arith::CmpIPredicate;

/// Results of a known size up to this go on the stack, from where LLVM can move
/// them into registers.
static constexpr int64_t maxStackBytes = 1024;

static int64_t getElementBytes(Type type) {
  Type element = convertScalarType(hlfir::getFortranElementType(type));
  if (auto complex = dyn_cast<ComplexType>(element))
    return complex.getElementType().getIntOrFloatBitWidth() / 4;
  return element.getIntOrFloatBitWidth() / 8;
}

static fir::SequenceType getArrayType(Type type) {
  return cast<fir::SequenceType>(hlfir::getFortranElementOrSequenceType(type));
}

static bool fitsOnStack(Type type) {
  fir::SequenceType array = getArrayType(type);
  return !array.hasDynamicExtents() &&
         int64_t(array.getConstantArraySize()) * getElementBytes(type) <=
             maxStackBytes;
}

static bool onlyReads(Operation &op) {
  auto effects = getEffectsRecursively(&op);
  return effects && llvm::all_of(*effects, [](const auto &effect) {
           return isa<MemoryEffects::Read>(effect.getEffect());
         });
}

hlfir::AssignOp ferry::findDirectAssignment(Operation *op) {
  Type type = op->getResult(0).getType();
  if (!isa<hlfir::ExprType>(type))
    return nullptr;
  auto users = llvm::filter_to_vector(op->getUsers(), [](Operation *user) {
    return !isa<hlfir::DestroyOp>(user);
  });
  auto assign =
      users.size() == 1 ? dyn_cast<hlfir::AssignOp>(users[0]) : nullptr;
  if (!assign || assign->getBlock() != op->getBlock())
    return nullptr;
  hlfir::Entity lhs(assign.getLhs());
  if (lhs.getFortranElementType() != hlfir::getFortranElementType(type) ||
      lhs.isPolymorphic() || fir::isa_volatile_type(lhs.getType()) ||
      lhs.isMutableBox() != assign.isAllocatableAssignment() ||
      !std::all_of(std::next(op->getIterator()), assign->getIterator(),
                   onlyReads))
    return nullptr;
  return assign;
}

static Value allocate(HostBuilder &b, Type arrayType, ValueRange extents) {
  Value bytes = b.make<arith::MulIOp>(b.product(extents),
                                      b.index(getElementBytes(arrayType)));
  Value memory =
      b.call("ferry_rt_allocate", {b.site(), bytes}, b.getBytePointerType());
  return b.createConvert(b.loc, fir::HeapType::get(arrayType), memory);
}

static hlfir::Entity declare(HostBuilder &b, Value memory, ValueRange extents) {
  Value shape = fir::ShapeOp::create(b, b.loc, extents);
  return hlfir::Entity(
      hlfir::DeclareOp::create(b, b.loc, memory, ".ferry.result", shape)
          .getBase());
}

Value ferry::defineInTemporary(HostBuilder &b, Type type, ValueRange extents,
                               DefineResult define) {
  if (!isa<hlfir::ExprType>(type)) {
    Value variable = b.createTemporary(b.loc, type);
    define(variable);
    return fir::LoadOp::create(b, b.loc, variable);
  }
  bool isOnStack = fitsOnStack(type);
  Value memory = isOnStack ? b.createTemporary(b.loc, getArrayType(type))
                           : allocate(b, getArrayType(type), extents);
  Value variable = declare(b, memory, extents);
  define(variable);
  return hlfir::AsExprOp::create(b, b.loc, variable,
                                 b.createBool(b.loc, !isOnStack));
}

/// The first byte of an array and the one after its last.
static std::pair<Value, Value> getByteRange(HostBuilder &b, Value array) {
  Layout layout = b.getLayout(hlfir::Entity(array));
  Value begin = b.createConvert(b.loc, b.getIndexType(), layout.address);
  Value end =
      b.make<arith::AddIOp>(begin, b.index(getElementBytes(array.getType())));
  for (auto [extent, stride] : llvm::zip(layout.extents, layout.byteStrides)) {
    Value span = b.make<arith::MulIOp>(
        b.make<arith::SubIOp>(extent, b.index(1)), stride);
    begin =
        b.make<arith::AddIOp>(begin, b.make<arith::MinSIOp>(span, b.index(0)));
    end = b.make<arith::AddIOp>(end, b.make<arith::MaxSIOp>(span, b.index(0)));
  }
  return {begin, end};
}

/// Programs do pass one array as two dummy arguments, though they may not, and
/// it works when the result is a temporary. So only a local is taken on trust.
static bool mayOverlap(Value lhs, Value input) {
  if (hlfir::Entity(input).isScalar() ||
      input.getDefiningOp<hlfir::AssociateOp>())
    return false;
  fir::AliasAnalysis aliases;
  return aliases.getSource(lhs).kind !=
             fir::AliasAnalysis::SourceKind::Allocate ||
         !aliases.alias(lhs, input).isNo();
}

/// Defines the array `variable`, which may overlap any of `suspects`.
static void defineWithoutOverlap(HostBuilder &b, Value variable,
                                 ValueRange extents, ValueRange suspects,
                                 DefineResult define) {
  if (suspects.empty())
    return define(variable);
  auto [begin, end] = getByteRange(b, variable);
  Value overlaps = b.createBool(b.loc, false);
  for (Value input : suspects) {
    auto [inputBegin, inputEnd] = getByteRange(b, input);
    overlaps = b.make<arith::OrIOp>(
        overlaps,
        b.make<arith::AndIOp>(b.compare(CmpIPredicate::ult, begin, inputEnd),
                              b.compare(CmpIPredicate::ult, inputBegin, end)));
  }

  auto arrayType = fir::SequenceType::get(
      hlfir::getFortranElementType(variable.getType()), extents.size());
  Type boxType = fir::BoxType::get(arrayType);
  auto yieldBox = [&](Value array) {
    Value box = hlfir::genVariableBox(b.loc, b, hlfir::Entity(array));
    fir::ResultOp::create(b, b.loc, b.createConvert(b.loc, boxType, box));
  };
  Value target =
      b.genIfOp(b.loc, boxType, overlaps, /*withElseRegion=*/true)
          .genThen([&] {
            yieldBox(declare(b, allocate(b, arrayType, extents), extents));
          })
          .genElse([&] { yieldBox(variable); })
          .getResults()[0];
  define(target);
  b.genIfThen(b.loc, overlaps)
      .genThen([&] {
        Value memory =
            b.createConvert(b.loc, fir::HeapType::get(arrayType),
                            fir::BoxAddrOp::create(b, b.loc, target));
        hlfir::genNoAliasArrayAssignment(b.loc, b, declare(b, memory, extents),
                                         hlfir::Entity(variable));
        fir::FreeMemOp::create(b, b.loc, memory);
      })
      .end();
}

/// An allocatable of another shape is replaced only once the kernel, which may
/// read it, has run.
static void defineAllocatable(HostBuilder &b, Value allocatable,
                              ValueRange extents, ValueRange suspects,
                              DefineResult define) {
  Value oldBox = fir::LoadOp::create(b, b.loc, allocatable);
  Layout old = b.getLayout(hlfir::Entity(oldBox));
  Value isNew = b.genIsNullAddr(b.loc, old.address);
  for (auto [oldExtent, extent] : llvm::zip(old.extents, extents))
    isNew = b.make<arith::OrIOp>(
        isNew, b.compare(CmpIPredicate::ne, oldExtent, extent));

  Type heapType = old.address.getType();
  Value memory =
      b.genIfOp(b.loc, heapType, isNew, /*withElseRegion=*/true)
          .genThen([&] {
            fir::ResultOp::create(
                b, b.loc, allocate(b, fir::unwrapRefType(heapType), extents));
          })
          .genElse([&] { fir::ResultOp::create(b, b.loc, old.address); })
          .getResults()[0];
  Value box = fir::EmboxOp::create(b, b.loc, oldBox.getType(), memory,
                                   fir::ShapeOp::create(b, b.loc, extents));
  defineWithoutOverlap(b, box, extents, suspects, define);
  b.genIfThen(b.loc, isNew)
      .genThen([&] {
        fir::FreeMemOp::create(b, b.loc, old.address);
        fir::StoreOp::create(b, b.loc, box, allocatable);
      })
      .end();
}

void ferry::defineInPlace(HostBuilder &b, hlfir::AssignOp assign,
                          ValueRange extents, ValueRange inputs,
                          DefineResult define) {
  hlfir::Entity lhs(assign.getLhs());
  hlfir::Entity storage = hlfir::derefPointersAndAllocatables(b.loc, b, lhs);
  auto suspects = llvm::filter_to_vector(
      inputs, [&](Value input) { return mayOverlap(storage, input); });
  if (assign.isAllocatableAssignment())
    return defineAllocatable(b, lhs, extents, suspects, define);

  auto lhsExtents = hlfir::genExtentsVector(b.loc, b, lhs);
  Value areEmpty =
      b.compare(CmpIPredicate::eq,
                b.make<arith::OrIOp>(b.product(extents), b.product(lhsExtents)),
                b.index(0));
  for (auto [dim, extent] : llvm::enumerate(extents))
    b.requireEqual("extent " + Twine(dim + 1) + " of the assigned variable",
                   lhsExtents[dim], extent, areEmpty);

  Type type = assign.getRhs().getType();
  if (suspects.empty() || !fitsOnStack(type))
    return defineWithoutOverlap(b, lhs, extents, suspects, define);
  // Cheaper than the test.
  hlfir::Entity temporary =
      declare(b, b.createTemporary(b.loc, getArrayType(type)), extents);
  define(temporary);
  hlfir::genNoAliasArrayAssignment(b.loc, b, temporary, lhs);
}
