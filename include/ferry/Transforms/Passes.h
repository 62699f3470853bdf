//===- Passes.h - Declarations for Passes.td --------------------*- C++ -*-===//

#ifndef FERRY_TRANSFORMS_PASSES_H
#define FERRY_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace ferry {
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ferry/TransformsPasses.h.inc"
} // namespace ferry

#endif // FERRY_TRANSFORMS_PASSES_H
