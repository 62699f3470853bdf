//===- Clock.h - Elapsed time -----------------------------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CLOCK_H
#define FERRY_RUNTIME_CLOCK_H

#include <cstdint>
#include <ctime>

namespace ferry::rt {

constexpr int64_t nanosecondsPerSecond = 1'000'000'000;

/// Whole nanoseconds, since real arithmetic would raise IEEE flags.
inline int64_t now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * nanosecondsPerSecond + time.tv_nsec;
}

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CLOCK_H
