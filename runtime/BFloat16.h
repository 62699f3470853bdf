//===- BFloat16.h - Conversions for real(3) ---------------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_BFLOAT16_H
#define FERRY_RUNTIME_BFLOAT16_H

#include <cstdint>

namespace ferry::rt {

/// The bits of the nearest bfloat16, with ties to even. A NaN stays a NaN.
[[gnu::always_inline]] inline uint16_t roundToBFloat16(float value) {
  auto bits = __builtin_bit_cast(uint32_t, value);
  bool isNaN = (bits & 0x7fffffff) > 0x7f800000;
  return (isNaN ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

} // namespace ferry::rt

#endif // FERRY_RUNTIME_BFLOAT16_H
