//===- ScalarOps.cpp - FIR's scalars in upstream dialects -----------------===//
//
// The body of an hlfir.elemental is mostly arith and math already. What remains
// is FIR's conversions, logicals and complex numbers.
//
//===----------------------------------------------------------------------===//

#include "ScalarOps.h"

#include "flang/Optimizer/Dialect/FIROps.h"
#include "flang/Optimizer/HLFIR/HLFIROps.h"
#include "flang/Optimizer/Support/InternalNames.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ferry;
using arith::FastMathFlags;

Type ferry::convertScalarType(Type type) {
  MLIRContext *context = type.getContext();
  if (auto logical = dyn_cast<fir::LogicalType>(type))
    return IntegerType::get(context, logical.getFKind() * 8);
  if (type.isIndex())
    return IntegerType::get(context, 64);
  if (type.isSignlessInteger())
    return type.getIntOrFloatBitWidth() <= 64 ? type : nullptr;
  if (auto complex = dyn_cast<ComplexType>(type))
    return isa<Float32Type, Float64Type>(complex.getElementType()) ? type
                                                                   : nullptr;
  return isa<BFloat16Type, Float32Type, Float64Type>(type) ? type : nullptr;
}

std::string ferry::describeType(Type type) {
  auto withKind = [](StringRef name, Type number) {
    unsigned kind = number.isBF16() ? 3 : number.getIntOrFloatBitWidth() / 8;
    return (name + "(" + Twine(kind) + ")").str();
  };
  if (auto complex = dyn_cast<ComplexType>(type))
    return withKind("complex", complex.getElementType());
  if (isa<FloatType>(type))
    return withKind("real", type);
  if (isa<IntegerType>(type))
    return withKind(type.isUnsignedInteger() ? "unsigned" : "integer", type);
  if (isa<fir::LogicalType>(type))
    return "logical";
  return isa<fir::CharacterType>(type) ? "character" : "derived-type";
}

static Value buildZero(ImplicitLocOpBuilder &b, Type type) {
  return arith::ConstantOp::create(b, b.getZeroAttr(type));
}

static Value getPart(ImplicitLocOpBuilder &b, Value z, bool imaginary) {
  return imaginary ? b.createOrFold<complex::ImOp>(z)
                   : b.createOrFold<complex::ReOp>(z);
}

Value ferry::buildConversion(ImplicitLocOpBuilder &b, Value value, Type type) {
  Type from = value.getType();
  if (from == type)
    return value;
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Type part = complex.getElementType();
    Value re = buildConversion(b, value, part);
    Value im = isa<ComplexType>(from)
                   ? buildConversion(b, getPart(b, value, true), part)
                   : buildZero(b, part);
    return complex::CreateOp::create(b, type, re, im);
  }
  if (isa<ComplexType>(from))
    return buildConversion(b, getPart(b, value, false), type);

  bool widens = type.getIntOrFloatBitWidth() > from.getIntOrFloatBitWidth();
  if (isa<FloatType>(from) && isa<FloatType>(type))
    return widens ? Value(arith::ExtFOp::create(b, type, value))
                  : arith::TruncFOp::create(b, type, value);
  if (isa<FloatType>(from))
    return arith::FPToSIOp::create(b, type, value);
  if (isa<FloatType>(type))
    return arith::SIToFPOp::create(b, type, value);
  if (from.isInteger(1))
    return arith::ExtUIOp::create(b, type, value);
  return widens ? Value(arith::ExtSIOp::create(b, type, value))
                : arith::TruncIOp::create(b, type, value);
}

Value ferry::buildIsTrue(ImplicitLocOpBuilder &b, Value logical) {
  return b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ne, logical,
                                       buildZero(b, logical.getType()));
}

Value ferry::buildIsEqual(ImplicitLocOpBuilder &b, Value lhs, Value rhs) {
  if (isa<ComplexType>(lhs.getType()) || isa<ComplexType>(rhs.getType())) {
    auto part = [&](Value x, bool imaginary) {
      if (isa<ComplexType>(x.getType()))
        return getPart(b, x, imaginary);
      return imaginary ? buildZero(b, x.getType()) : x;
    };
    Value re = buildIsEqual(b, part(lhs, false), part(rhs, false));
    return arith::AndIOp::create(
        b, re, buildIsEqual(b, part(lhs, true), part(rhs, true)));
  }
  auto rate = [](Type type) {
    return std::pair(isa<FloatType>(type), type.getIntOrFloatBitWidth());
  };
  Type type =
      rate(lhs.getType()) < rate(rhs.getType()) ? rhs.getType() : lhs.getType();
  lhs = buildConversion(b, lhs, type);
  rhs = buildConversion(b, rhs, type);
  if (isa<FloatType>(type))
    return arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, lhs, rhs);
  return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, lhs, rhs);
}

Value ferry::buildMultiply(ImplicitLocOpBuilder &b, Value lhs, Value rhs,
                           FastMathFlags flags) {
  if (isa<ComplexType>(lhs.getType()))
    return complex::MulOp::create(b, lhs, rhs, flags);
  if (isa<FloatType>(lhs.getType()))
    return arith::MulFOp::create(b, lhs, rhs, flags);
  return arith::MulIOp::create(b, lhs, rhs);
}

FastMathFlags ferry::getKernelFlags(Operation *op) {
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
  if (!flagged || !flagged.getFastMathFlagsAttr())
    return FastMathFlags::none;
  return flagged.getFastMathFlagsAttr().getValue() & FastMathFlags::contract;
}

static void setFlags(Operation *op, FastMathFlags flags) {
  if (auto flagged = dyn_cast_if_present<arith::ArithFastMathInterface>(op))
    op->setAttr(flagged.getFastMathAttrName(),
                arith::FastMathFlagsAttr::get(op->getContext(), flags));
}

void ferry::forbidContraction(Value value) {
  setFlags(value.getDefiningOp(), FastMathFlags::none);
}

static StringRef getCallee(fir::CallOp call) {
  return call.getCallee() ? call.getCallee()->getLeafReference().getValue()
                          : "";
}

/// The function, without its types, if `call` is one that kernels know.
static StringRef getKnownFunction(fir::CallOp call) {
  StringRef name = getCallee(call);
  if (name.consume_front("llvm."))
    name = name.split('.').first;
  else if (!call.getProcedureAttrs() && (name == "cabsf" || name == "hypotf"))
    name = name.drop_back();
  else if (call.getProcedureAttrs() || (name != "cabs" && name != "hypot"))
    return "";
  return llvm::is_contained({"cabs", "hypot", "trunc", "round", "lround"}, name)
             ? name
             : "";
}

static Value convertCall(ImplicitLocOpBuilder &b, StringRef name,
                         ValueRange operands, Type type) {
  if (name == "cabs")
    return complex::AbsOp::create(b, operands[0]);
  if (name == "hypot")
    return complex::AbsOp::create(
        b, complex::CreateOp::create(b, ComplexType::get(type), operands[0],
                                     operands[1]));
  if (name == "trunc")
    return math::TruncOp::create(b, operands[0]);
  return buildConversion(b, math::RoundOp::create(b, operands[0]), type);
}

/// The exponent of `x**n`, if it is a constant that multiplications can do.
static std::optional<int64_t> getSmallExponent(Operation *power) {
  Value exponent = power->getOperand(1);
  if (auto parentheses = exponent.getDefiningOp<hlfir::NoReassocOp>())
    exponent = parentheses.getVal();
  std::optional<int64_t> n = fir::getIntIfConstant(exponent);
  int64_t least = isa<math::FPowIOp>(power) ? -64 : 1;
  return n && *n >= least && *n <= 64 && *n != 0 ? n : std::nullopt;
}

std::optional<std::string> ferry::whyNotScalarOp(Operation *op) {
  if (auto call = dyn_cast<fir::CallOp>(op);
      call && getKnownFunction(call).empty()) {
    std::string name =
        fir::NameUniquer::deconstruct(getCallee(call)).second.name;
    return name.empty() ? "it calls a procedure for each element"
                        : "it calls '" + name + "' for each element";
  }
  if (isa<math::IPowIOp, math::FPowIOp>(op) && !getSmallExponent(op))
    return "an exponent is not a small constant";
  bool isKnown =
      isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
      isa<fir::AddcOp, fir::SubcOp, fir::MulcOp, fir::NegcOp, fir::CmpcOp,
          fir::ConvertOp, fir::CallOp, fir::UndefOp, fir::ExtractValueOp,
          fir::InsertValueOp, hlfir::NoReassocOp>(op);
  if (!isKnown || op->getNumResults() != 1)
    return ("kernels have no equivalent of '" + op->getName().getStringRef() +
            "'")
        .str();
  SmallVector<Type> types(op->getOperandTypes());
  types.push_back(op->getResult(0).getType());
  for (Type type : types)
    if (!convertScalarType(type))
      return "kernels do not take " + describeType(type) + " values";
  if (isa<fir::ConvertOp>(op) && types[1].isBF16() && types[0].isF64())
    return "kernels do not narrow real(8) to real(3)";
  return std::nullopt;
}

/// Squares and multiplies in the order that `__powisf2` does.
static Value buildPower(ImplicitLocOpBuilder &b, Value base, int64_t exponent,
                        FastMathFlags flags) {
  Value result;
  for (int64_t bits = std::abs(exponent); bits; bits /= 2) {
    if (bits % 2)
      result = result ? buildMultiply(b, result, base, flags) : base;
    if (bits > 1)
      base = buildMultiply(b, base, base, flags);
  }
  if (exponent > 0)
    return result;
  Value one = arith::ConstantOp::create(b, b.getOneAttr(result.getType()));
  return arith::DivFOp::create(b, one, result);
}

static bool selectsImaginary(ArrayAttr coordinates) {
  return cast<IntegerAttr>(coordinates[0]).getInt() == 1;
}

Value ferry::convertScalarOp(ImplicitLocOpBuilder &b, Operation *op,
                             ValueRange operands) {
  Type type = convertScalarType(op->getResult(0).getType());
  FastMathFlags flags = getKernelFlags(op);
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](fir::ConvertOp convert) {
        bool isLogical = isa<fir::LogicalType>(convert.getType()) ||
                         isa<fir::LogicalType>(convert.getValue().getType());
        return buildConversion(
            b, isLogical ? buildIsTrue(b, operands[0]) : operands[0], type);
      })
      .Case([&](arith::IndexCastOp) {
        return buildConversion(b, operands[0], type);
      })
      .Case([&](hlfir::NoReassocOp) {
        forbidContraction(operands[0]);
        return operands[0];
      })
      .Case<math::IPowIOp, math::FPowIOp>([&](Operation *) {
        return buildPower(b, operands[0], getSmallExponent(op).value_or(1),
                          flags);
      })
      .Case([&](fir::AddcOp) {
        return complex::AddOp::create(b, operands[0], operands[1], flags);
      })
      .Case([&](fir::SubcOp) {
        return complex::SubOp::create(b, operands[0], operands[1], flags);
      })
      .Case([&](fir::MulcOp) {
        return buildMultiply(b, operands[0], operands[1], flags);
      })
      .Case([&](fir::NegcOp) { return complex::NegOp::create(b, operands[0]); })
      .Case([&](fir::CallOp call) {
        return convertCall(b, getKnownFunction(call), operands, type);
      })
      .Case([&](fir::CmpcOp compare) -> Value {
        Value isEqual = buildIsEqual(b, operands[0], operands[1]);
        if (compare.getPredicate() == arith::CmpFPredicate::OEQ)
          return isEqual;
        return arith::XOrIOp::create(b, isEqual,
                                     arith::ConstantIntOp::create(b, 1, 1));
      })
      .Case([&](fir::UndefOp) {
        return buildConversion(b, buildZero(b, b.getF32Type()), type);
      })
      .Case([&](fir::ExtractValueOp extract) {
        return getPart(b, operands[0], selectsImaginary(extract.getCoor()));
      })
      .Case([&](fir::InsertValueOp insert) {
        bool imaginary = selectsImaginary(insert.getCoor());
        Value kept = getPart(b, operands[0], !imaginary);
        return complex::CreateOp::create(b, type,
                                         imaginary ? kept : operands[1],
                                         imaginary ? operands[1] : kept);
      })
      .Case([&](arith::ConstantOp constant) {
        TypedAttr value = constant.getValue();
        if (value.getType().isIndex())
          value = b.getI64IntegerAttr(cast<IntegerAttr>(value).getInt());
        return arith::ConstantOp::create(b, value);
      })
      .Default([&](Operation *) {
        Operation *copy = b.clone(*op);
        copy->setOperands(operands);
        copy->getResult(0).setType(type);
        // Lanes that a mask excludes may overflow.
        if (auto wraps =
                dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(copy))
          copy->setAttr(
              wraps.getIntegerOverflowAttrName(),
              arith::IntegerOverflowFlagsAttr::get(b.getContext(), {}));
        setFlags(copy, flags);
        return copy->getResult(0);
      });
}
