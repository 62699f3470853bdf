//===- Tuning.h - What the CPU back end knows of processors -----*- C++ -*-===//

#ifndef FERRY_CPU_TUNING_H
#define FERRY_CPU_TUNING_H

#include "ferry/Backend/Backend.h"
#include "ferry_rt_cpu.h"

#include "llvm/ADT/SmallVector.h"

namespace ferry::cpu {

struct InstructionSet {
  FerryCpuLevel level;
  llvm::StringRef name;
  unsigned vectorBytes;
  /// The function's target features; empty for those of the host code.
  std::string features;
};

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
