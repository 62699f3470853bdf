//===- HostSupport.cpp - FIR that the conversions share -------------------===//

#include "HostSupport.h"

#include "ferry/Support/Locations.h"

#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace ferry;

HostBuilder::HostBuilder(Operation *op, StringRef operation,
                         const fir::KindMapping &kinds, SymbolTable &symbols)
    : FirOpBuilder(op, kinds, &symbols), loc(op->getLoc()),
      operation(operation) {}

Value HostBuilder::product(ValueRange factors) {
  Value result = index(1);
  for (Value factor : factors)
    result = make<arith::MulIOp>(result, factor);
  return result;
}

Value HostBuilder::string(StringRef text) {
  Value literal = fir::getBase(
      fir::factory::createStringLiteral(*this, loc, text.str() + '\0'));
  return createConvert(loc, getBytePointerType(), literal);
}

Value HostBuilder::site() {
  SourcePosition position = getSourcePosition(loc);
  // The profile is JSON, and a file name can be any bytes.
  std::string text = position.file + ":" + std::to_string(position.line);
  if (!llvm::json::isUTF8(text))
    text = llvm::json::fixUTF8(text);
  return string(text + '\0' + operation.str());
}

Value HostBuilder::call(StringRef name, ValueRange arguments, Type resultType) {
  SmallVector<Value> operands(arguments);
  for (Value &operand : operands)
    if (operand.getType().isIndex())
      operand = createConvert(loc, getI64Type(), operand);
  FunctionType type =
      getFunctionType(ValueRange(operands).getTypes(),
                      resultType ? TypeRange(resultType) : TypeRange());
  auto callOp = fir::CallOp::create(*this, loc, createFunction(loc, name, type),
                                    operands);
  return resultType ? callOp.getResult(0) : Value();
}

void HostBuilder::requireEqual(const Twine &what, Value found, Value expected,
                               Value unless) {
  Value isFine = compare(arith::CmpIPredicate::eq, found, expected);
  if (unless)
    isFine = make<arith::OrIOp>(isFine, unless);
  if (matchPattern(isFine, m_One()))
    return;
  genIfThen(loc, make<arith::XOrIOp>(isFine, createBool(loc, true)))
      .genThen([&] {
        call("ferry_rt_stop_mismatch",
             {site(), string(what.str()), found, expected});
      })
      .end();
}

Layout HostBuilder::getLayout(hlfir::Entity variable) {
  Layout layout;
  if (variable.isScalar()) {
    layout.address = hlfir::genVariableRawAddress(loc, *this, variable);
    return layout;
  }
  Value box = hlfir::genVariableBox(loc, *this, variable);
  layout.address = fir::BoxAddrOp::create(*this, loc, box);
  for (int dim = 0; dim < variable.getRank(); ++dim) {
    auto dims = fir::BoxDimsOp::create(*this, loc, box, index(dim));
    layout.extents.push_back(dims.getExtent());
    layout.byteStrides.push_back(dims.getByteStride());
  }
  return layout;
}
