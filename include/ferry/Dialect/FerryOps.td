//===- FerryOps.td - The ferry dialect ---------------------*- tablegen -*-===//

#ifndef FERRY_DIALECT_FERRYOPS_TD
#define FERRY_DIALECT_FERRYOPS_TD

include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Ferry_Dialect : Dialect {
  let name = "ferry";
  let cppNamespace = "::ferry";
  let summary = "The boundary between a host program and its kernels";
  let description = [{
    Kernels are plain functions on tensors, and the host is FIR on memory. No
    upstream op joins the two: `func.call` would need casts that hide which
    variables a kernel reads and writes, and `gpu.launch_func` fixes the target.
    This dialect is that joint and nothing else.
  }];
}

def Ferry_LaunchOp : Op<Ferry_Dialect, "launch", [
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel on host variables";
  let description = [{
    The kernel takes one argument for each input and then one for the output,
    and returns the output's new value. An array is a tensor with its dimensions
    reversed, so the last one is the fastest, and a scalar input is a value. A
    scalar output is a tensor of rank 0.

    The output overlaps no input, and has the extents that the kernel's types
    state. Where operands disagree on another extent, the least counts.

    ```mlir
    ferry.launch "sum" @kernels::@sum(%a : !fir.box<!fir.array<?xf32>>)
        into %total : !fir.ref<f32>
    ```
  }];

  let arguments = (ins
    StrAttr:$operation_label,
    SymbolRefAttr:$kernel,
    Arg<Variadic<AnyType>, "arrays and scalars to read", [MemRead]>:$inputs,
    Arg<AnyType, "the variable to define", [MemWrite]>:$output);

  let assemblyFormat = [{
    $operation_label $kernel `(` $inputs `:` type($inputs) `)`
    `into` $output attr-dict `:` type($output)
  }];
}

#endif // FERRY_DIALECT_FERRYOPS_TD
