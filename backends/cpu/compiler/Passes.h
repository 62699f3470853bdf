//===- Passes.h - Declarations for Passes.td --------------------*- C++ -*-===//

#ifndef FERRY_CPU_PASSES_H
#define FERRY_CPU_PASSES_H

#include "ferry/Backend/Backend.h"

#include "mlir/Pass/Pass.h"

namespace ferry::cpu {
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Passes.h.inc"

void defineLoopEntries(llvm::Module &host, const HostTarget &target);

Backend getBackend();
} // namespace ferry::cpu

#endif // FERRY_CPU_PASSES_H
