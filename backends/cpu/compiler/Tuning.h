//===- Tuning.h - What the CPU back end knows of processors -----*- C++ -*-===//

#ifndef FERRY_CPU_TUNING_H
#define FERRY_CPU_TUNING_H

#include "ferry/Backend/Backend.h"
#include "ferry_rt_cpu.h"

#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace ferry::cpu {

struct InstructionSet {
  FerryCpuLevel level;
  llvm::StringRef name;
  unsigned vectorBytes;
  /// The function's target features; empty for those of the host code.
  std::string features;
  /// The widest vector that the math library takes, or 0 if there is none.
  unsigned mathBytes;
};

/// The math library's version of the C function `name`, which has `arity`
/// arguments, for vectors of this size; or nothing.
std::optional<std::string> getVectorFunction(llvm::StringRef name,
                                             unsigned arity, unsigned lanes,
                                             unsigned vectorBytes);

struct Tuning {
  /// What the host code may assume, and so what inline kernels use.
  InstructionSet host;
  /// Those that tasks on contiguous data are compiled for, in rising order. If
  /// they are not `host`, the program chooses among them as it runs.
  llvm::SmallVector<InstructionSet, 2> tasks;
};

Tuning getTuning(const HostTarget &target);

} // namespace ferry::cpu

#endif // FERRY_CPU_TUNING_H
