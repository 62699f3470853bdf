//===- FerryOps.cpp - The ferry dialect -----------------------------------===//

#include "ferry/Dialect/FerryOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace ferry;

#include "ferry/FerryDialect.cpp.inc"
#define GET_OP_CLASSES
#include "ferry/FerryOps.cpp.inc"

void FerryDialect::initialize() { addOperations<LaunchOp>(); }

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto kernel =
      symbols.lookupNearestSymbolFrom<func::FuncOp>(*this, getKernel());
  if (!kernel)
    return emitOpError() << getKernel() << " is not a function";
  if (kernel.getNumArguments() != getNumOperands())
    return emitOpError() << "has " << getNumOperands()
                         << " operands, but its kernel takes "
                         << kernel.getNumArguments();
  Type output = kernel.getArgumentTypes().back();
  if (!isa<RankedTensorType>(output) ||
      kernel.getResultTypes() != ArrayRef(output))
    return emitOpError("needs a kernel that returns its last, tensor argument");
  return success();
}

ModuleOp ferry::getKernelModule(ModuleOp host) {
  for (auto module : host.getOps<ModuleOp>())
    if (module.getName() == kernelModuleName)
      return module;
  return nullptr;
}
