//===- Memory.h - Working memory --------------------------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_MEMORY_H
#define FERRY_RUNTIME_MEMORY_H

#include <cstdint>

namespace ferry::rt {

constexpr int64_t cacheLineBytes = 64;

[[gnu::always_inline]] constexpr int64_t divideCeil(int64_t a, int64_t b) {
  return (a + b - 1) / b;
}

[[gnu::always_inline]] constexpr int64_t alignTo(int64_t size, int64_t unit) {
  return divideCeil(size, unit) * unit;
}

/// The calling thread's scratch memory, aligned to a cache line. It lasts until
/// that thread's next call, and is kept so that its pages stay mapped.
char *getScratch(const char *site, int64_t bytes);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_MEMORY_H
