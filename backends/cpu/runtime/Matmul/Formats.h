//===- Formats.h - Element types as the register tile sees them -*- C++ -*-===//
//
// The tile multiplies vectors of `Lane`s into vectors of `Sum`s of the same
// width. A format says how one element type becomes such a product:
//
//   - `Element` fills `parts` rows of the tile.
//   - `steps(k)` lanes cover k elements of a row of A or a column of B.
//   - `readA` and `readB` give the lanes of one step.
//   - `toElement` narrows `parts` finished sums.
//
// `isPlain` says that elements are lanes and sums already, so A can be read in
// place. The functions below the formats tell the same for B and C.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_CPU_RUNTIME_MATMUL_FORMATS_H
#define FERRY_CPU_RUNTIME_MATMUL_FORMATS_H

#include "BFloat16.h"

#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

namespace ferry::rt::cpu {

template <typename T, int N>
using Vector = T __attribute__((ext_vector_type(N)));

/// Reads memory of any alignment.
template <typename T>
[[gnu::always_inline]] inline T load(const char *address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

template <typename T>
[[gnu::always_inline]] inline void store(char *address, T value) {
  std::memcpy(address, &value, sizeof(T));
}

/// The rows of A that fill one vector.
struct Rows {
  const char *data;
  int64_t rowStride;
  int64_t columnStride;
  /// If too few, the last is repeated: zeros could raise flags with infinity.
  int64_t count;

  template <typename T, int N>
  [[gnu::always_inline]] Vector<T, N> read(int64_t column) const {
    const char *first = data + column * columnStride;
    if (rowStride == sizeof(T) && count >= N)
      return load<Vector<T, N>>(first);
    Vector<T, N> values;
    for (int i = 0; i < N; ++i)
      values[i] = load<T>(first + (i < count ? i : count - 1) * rowStride);
    return values;
  }
};

/// Stands for `real(3)`, whose values are only ever moved as bits.
enum class BFloat16 : uint16_t {};

template <typename Isa, typename ElementT, typename LaneT, typename SumT>
struct FormatBase {
  using Target = Isa;
  using Element = ElementT;
  using Lane = LaneT;
  using Sum = SumT;
  static constexpr int lanes = Isa::vectorBytes / sizeof(Lane);
  using Lanes = Vector<Lane, lanes>;
  using Sums = Vector<Sum, lanes>;

  static constexpr bool isPlain = std::is_same_v<Element, Lane>;
  static constexpr int parts = 1;
  static constexpr int64_t steps(int64_t k) { return k; }

  static Sums multiplyAdd(Sums sum, Lanes a, Lanes b) { return sum + a * b; }

  static Element toElement(const Sum *sum) {
    if constexpr (std::is_same_v<Element, BFloat16>)
      return BFloat16{roundToBFloat16(*sum)};
    else
      return static_cast<Element>(*sum);
  }

  /// Whether a contiguous column of B with `k` elements is an array of lanes.
  static constexpr bool columnsAreLanes(int64_t) { return isPlain; }
  /// Whether a contiguous column of C is an array of sums.
  static constexpr bool columnsAreSums = isPlain;
};

/// One element in each lane, widened if `T` is wider.
template <typename Isa, typename Element, typename T = Element>
struct Single : FormatBase<Isa, Element, T, T> {
  static auto readA(const Rows &rows, int64_t step, int64_t) {
    return __builtin_convertvector(rows.read<Element, Single::lanes>(step),
                                   typename Single::Lanes);
  }
  static T readB(const char *column, int64_t stride, int64_t step, int64_t) {
    return load<Element>(column + step * stride);
  }
};

/// bfloat16 is the upper half of a `float`.
template <typename Isa>
struct WidenedBFloat : FormatBase<Isa, BFloat16, float, float> {
  static auto readA(const Rows &rows, int64_t step, int64_t) {
    constexpr int lanes = WidenedBFloat::lanes;
    auto bits = __builtin_convertvector(rows.read<uint16_t, lanes>(step),
                                        Vector<uint32_t, lanes>);
    return __builtin_bit_cast(Vector<float, lanes>, bits << 16);
  }
  static float readB(const char *column, int64_t stride, int64_t step,
                     int64_t) {
    uint32_t bits = load<uint16_t>(column + step * stride);
    return __builtin_bit_cast(float, bits << 16);
  }
};

/// Two neighbours along k in each lane, for 16-bit dot-product instructions.
/// Integer results wrap to the element's width, so signs need no care.
template <typename Isa, typename Element, typename Sum>
struct Pairs : FormatBase<Isa, Element, uint32_t, Sum> {
  using Bits = std::conditional_t<sizeof(Element) == 1, uint8_t, uint16_t>;
  using typename Pairs::FormatBase::Lanes;
  using typename Pairs::FormatBase::Sums;

  static constexpr int64_t steps(int64_t k) { return (k + 1) / 2; }
  static constexpr bool columnsAreLanes(int64_t k) {
    return sizeof(Element) == 2 && k % 2 == 0;
  }

  static Lanes readA(const Rows &rows, int64_t step, int64_t k) {
    auto read = [&](int64_t column) {
      return __builtin_convertvector(rows.read<Bits, Pairs::lanes>(column),
                                     Lanes);
    };
    Lanes low = read(2 * step);
    return 2 * step + 1 < k ? low | read(2 * step + 1) << 16 : low;
  }
  static uint32_t readB(const char *column, int64_t stride, int64_t step,
                        int64_t k) {
    const char *first = column + 2 * step * stride;
    uint32_t high = 2 * step + 1 < k ? load<Bits>(first + stride) : 0;
    return load<Bits>(first) | high << 16;
  }
  static Sums multiplyAdd(Sums sum, Lanes a, Lanes b) {
    if constexpr (std::is_same_v<Sum, float>)
      return Isa::dotBFloatPairs(sum, a, b);
    else
      return Isa::dotIntegerPairs(sum, a, b);
  }
};

template <typename T>
struct ComplexNumber {
  T re, im;
};

/// A complex product as a real one of twice the height and depth:
///
///   | c.re |   | a.re  -a.im |   | b.re |
///   | c.im | = | a.im   a.re | * | b.im |
template <typename Isa, typename T>
struct Complex : FormatBase<Isa, ComplexNumber<T>, T, T> {
  using typename Complex::FormatBase::Lanes;
  static constexpr int parts = 2;
  static constexpr int64_t steps(int64_t k) { return 2 * k; }
  static constexpr bool columnsAreLanes(int64_t) { return true; }
  static constexpr bool columnsAreSums = true;

  static Lanes readA(const Rows &rows, int64_t step, int64_t) {
    constexpr int lanes = Complex::lanes;
    const char *first = rows.data + step / 2 * rows.columnStride;
    Lanes z;
    if (rows.rowStride == 2 * sizeof(T) && rows.count >= lanes / 2) {
      z = load<Lanes>(first);
    } else {
      for (int i = 0; i < lanes; ++i) {
        int64_t row = i / 2 < rows.count ? i / 2 : rows.count - 1;
        z[i] = load<T>(first + row * rows.rowStride + i % 2 * sizeof(T));
      }
    }
    return step % 2 ? timesI(z, std::make_index_sequence<lanes>()) : z;
  }
  static T readB(const char *column, int64_t stride, int64_t step, int64_t) {
    return load<T>(column + step / 2 * stride + step % 2 * sizeof(T));
  }
  static ComplexNumber<T> toElement(const T *sums) {
    return {sums[0], sums[1]};
  }

private:
  template <size_t... I>
  static Lanes timesI(Lanes z, std::index_sequence<I...>) {
    return __builtin_shufflevector(z, -z,
                                   (I % 2 ? I - 1 : sizeof...(I) + I + 1)...);
  }
};

} // namespace ferry::rt::cpu

#endif // FERRY_CPU_RUNTIME_MATMUL_FORMATS_H
