//===- BFloat16.cpp - Conversions for real(3) -----------------------------===//
//
// LLVM calls these to narrow a value to bfloat16, and libgcc before 13 lacks
// them. They are weak, so that a newer libgcc or compiler-rt can supply its
// own.
//
//===----------------------------------------------------------------------===//

#include "BFloat16.h"

/// Goes through `float` with rounding to odd, which cannot round twice.
template <typename Real>
static __bf16 narrow(Real value) {
  auto nearest = static_cast<float>(value);
  auto bits = __builtin_bit_cast(uint32_t, nearest);
  if (__builtin_islessgreater(static_cast<Real>(nearest), value)) {
    bool overshot = value > 0 ? nearest > value : nearest < value;
    bits = (bits - overshot) | 1;
  }
  return __builtin_bit_cast(
      __bf16, ferry::rt::roundToBFloat16(__builtin_bit_cast(float, bits)));
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
[[gnu::weak]] __bf16 __truncsfbf2(float value) { return narrow(value); }
[[gnu::weak]] __bf16 __truncdfbf2(double value) { return narrow(value); }
#if __LDBL_MANT_DIG__ == 64
[[gnu::weak]] __bf16 __truncxfbf2(long double value) { return narrow(value); }
#endif
#if __LDBL_MANT_DIG__ == 113
[[gnu::weak]] __bf16 __trunctfbf2(long double value) { return narrow(value); }
#elif defined(__SIZEOF_FLOAT128__)
[[gnu::weak]] __bf16 __trunctfbf2(__float128 value) { return narrow(value); }
#endif
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
