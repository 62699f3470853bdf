//===- EntryEmitter.h - A kernel's entry and tasks --------------*- C++ -*-===//

#ifndef FERRY_CPU_ENTRYEMITTER_H
#define FERRY_CPU_ENTRYEMITTER_H

#include "Tuning.h"

#include "ferry/Analysis/ArrayKernel.h"

#include "mlir/IR/BuiltinOps.h"

namespace ferry::cpu {

/// Adds to `module` the entry of `kernel`, and all that it calls.
void emitEntry(mlir::ModuleOp module, const ArrayKernel &kernel,
               const Tuning &tuning);

} // namespace ferry::cpu

#endif // FERRY_CPU_ENTRYEMITTER_H
