//===- Tuning.h - Matmul's table of instruction sets ------------*- C++ -*-===//
//
// All that the matrix product knows about a processor. `Native` describes the
// instruction set that the including file is compiled for.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_CPU_RUNTIME_MATMUL_TUNING_H
#define FERRY_CPU_RUNTIME_MATMUL_TUNING_H

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace ferry::rt::cpu {
// Each instruction set gets its own copy of everything built on this type.
namespace { // NOLINT(misc-anonymous-namespace-in-header)

struct Native {
#if defined(__AVX512BW__)
  static constexpr int vectorBytes = 64, tileVectors = 4, tileColumns = 6;
#elif defined(__AVX2__)
  static constexpr int vectorBytes = 32, tileVectors = 2, tileColumns = 6;
#elif defined(__aarch64__)
  static constexpr int vectorBytes = 16, tileVectors = 4, tileColumns = 6;
#else
  static constexpr int vectorBytes = 16, tileVectors = 2, tileColumns = 4;
#endif

  /// `dotIntegerPairs` adds to each 32-bit lane the dot product of the two
  /// 16-bit integers in that lane of `a` and of `b`.
#ifdef __x86_64__
  static constexpr bool hasIntegerPairs = true;
  template <typename V>
  static V dotIntegerPairs(V sum, V a, V b) {
#if defined(__AVX512VNNI__)
    return V(_mm512_dpwssd_epi32(__m512i(sum), __m512i(a), __m512i(b)));
#elif defined(__AVX512BW__)
    return sum + V(_mm512_madd_epi16(__m512i(a), __m512i(b)));
#elif defined(__AVX2__)
    return sum + V(_mm256_madd_epi16(__m256i(a), __m256i(b)));
#else
    return sum + V(_mm_madd_epi16(__m128i(a), __m128i(b)));
#endif
  }
#else
  static constexpr bool hasIntegerPairs = false;
#endif

  /// `dotBFloatPairs` does the same for bfloat16, into `float`. It may flush
  /// subnormals, ignore the rounding mode and raise no flags.
#ifdef __AVX512BF16__
  static constexpr bool hasBFloatPairs = true;
  template <typename Sum, typename V>
  static Sum dotBFloatPairs(Sum sum, V a, V b) {
    return Sum(_mm512_dpbf16_ps(__m512(sum), __m512bh(a), __m512bh(b)));
  }
#else
  static constexpr bool hasBFloatPairs = false;
#endif
};

} // namespace
} // namespace ferry::rt::cpu

#endif // FERRY_CPU_RUNTIME_MATMUL_TUNING_H
