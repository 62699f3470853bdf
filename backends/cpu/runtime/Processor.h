//===- Processor.h - What this CPU offers -----------------------*- C++ -*-===//

#ifndef FERRY_CPU_RUNTIME_PROCESSOR_H
#define FERRY_CPU_RUNTIME_PROCESSOR_H

#include <cstdint>

namespace ferry::rt::cpu {

/// The name of a `FerryCpuLevel` in FERRY_CPU and in the profile.
const char *getLevelName(int32_t level);

/// The size of one core's second-level cache.
int64_t getL2Bytes();
int64_t getLastCacheBytes();

} // namespace ferry::rt::cpu

#endif // FERRY_CPU_RUNTIME_PROCESSOR_H
