//===- Passes.td - The CPU back end's passes ---------------*- tablegen -*-===//

#ifndef FERRY_CPU_PASSES_TD
#define FERRY_CPU_PASSES_TD

include "mlir/Pass/PassBase.td"

def LinalgToLoops : Pass<"ferry-cpu-linalg-to-loops", "mlir::ModuleOp"> {
  let summary = "Replace each fused kernel with vector loops and an entry";
  let description = [{
    A descriptor's strides count bytes and need not be multiples of the element
    size, which a memref cannot express. So this pass does not go through
    bufferization and upstream's vectoriser; it writes `scf` and `vector` code on
    pointers, in an order that the extents alone decide.
  }];
  let options = [
    Option<"triple", "triple", "std::string", "\"x86_64-linux-gnu\"",
           "The target triple">,
    Option<"cpu", "cpu", "std::string", "", "The target processor">,
    Option<"features", "features", "std::string", "", "The target features">,
    Option<"vectorBits", "vector-bits", "unsigned", "0",
           "The preferred vector width, or 0 for the widest">
  ];
  let dependentDialects = [
    "mlir::LLVM::LLVMDialect", "mlir::arith::ArithDialect",
    "mlir::math::MathDialect", "mlir::scf::SCFDialect",
    "mlir::vector::VectorDialect"
  ];
}

#endif // FERRY_CPU_PASSES_TD
