//===- Passes.td - Conversions to and from FIR -------------*- tablegen -*-===//

#ifndef FERRY_CONVERSION_PASSES_TD
#define FERRY_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def HLFIRToLinalg : Pass<"ferry-hlfir-to-linalg", "mlir::ModuleOp"> {
  let summary = "Lift array intrinsics into linalg kernels";
  let description = [{
    Each supported intrinsic, with the elementwise expressions that feed it,
    becomes a function in the nested module `@kernels` and a `ferry.launch`.
    Everything else stays as it is, and a remark says why.
  }];
  let dependentDialects = [
    "ferry::FerryDialect", "mlir::arith::ArithDialect",
    "mlir::complex::ComplexDialect", "mlir::linalg::LinalgDialect",
    "mlir::math::MathDialect", "mlir::tensor::TensorDialect"
  ];
}

def LaunchToCall : Pass<"ferry-launch-to-call", "mlir::ModuleOp"> {
  let summary = "Turn each ferry.launch into a call of its kernel's entry";
  let description = [{
    Takes descriptors apart into the arguments that `ferry/Backend/Backend.h`
    lists, so that back ends need no knowledge of FIR.
  }];
}

#endif // FERRY_CONVERSION_PASSES_TD
