//===- Packing.h - Copying blocks into the order tiles read -----*- C++ -*-===//

#ifndef FERRY_CPU_RUNTIME_MATMUL_PACKING_H
#define FERRY_CPU_RUNTIME_MATMUL_PACKING_H

#include "Formats.h"
#include "Memory.h"
#include "ferry_rt_cpu.h"

#include <algorithm>

namespace ferry::rt::cpu {

[[gnu::always_inline]] inline FerryCpuMatrix
subMatrix(const FerryCpuMatrix &matrix, int64_t row, int64_t column) {
  return {matrix.data + row * matrix.rowStride + column * matrix.columnStride,
          matrix.rowStride, matrix.columnStride};
}

/// The rows of one tile, counted in lanes.
struct Strip {
  int64_t begin;
  int64_t vectors;
  /// Where the last vector starts, relative to `begin`.
  int64_t lastVector;
};

/// Covers `rows` lanes with strips. A last vector that is not full overlaps its
/// neighbour, so it is never left alone in a strip.
template <typename Format, typename Visit>
[[gnu::always_inline]] inline void forEachStrip(int64_t rows, Visit visit) {
  constexpr int64_t most = Format::Target::tileVectors;
  int64_t left = divideCeil(rows, Format::lanes);
  for (int64_t begin = 0; left > 0;) {
    int64_t vectors = left == most + 1 ? most - 1 : std::min(left, most);
    left -= vectors;
    int64_t end = std::min(begin + vectors * Format::lanes, rows);
    visit(Strip{begin, vectors,
                std::max<int64_t>(end - begin - Format::lanes, 0)});
    begin = end;
  }
}

template <typename V, size_t... I>
[[gnu::always_inline]] inline void interleave(V &a, V &b,
                                              std::index_sequence<I...>) {
  constexpr size_t size = sizeof...(I);
  constexpr size_t group = 16 / sizeof(a[0]);
  V low = __builtin_shufflevector(
      a, b, (I / group * group + I % group / 2 + I % 2 * size)...);
  b = __builtin_shufflevector(
      a, b, (I / group * group + (group + I % group) / 2 + I % 2 * size)...);
  a = low;
}

/// Packs one vector of rows that are each contiguous, 16 bytes of each at a
/// time, since shuffles within 16 bytes are the cheap ones.
template <typename Format>
[[gnu::always_inline]] inline void packTransposed(const Rows &rows,
                                                  int64_t step, char *packed,
                                                  int64_t packedStep) {
  using Lanes = typename Format::Lanes;
  constexpr int group = 16 / sizeof(typename Format::Lane);
  const char *first = rows.data + step * sizeof(typename Format::Lane);
  Lanes vectors[group];
#pragma unroll
  for (int i = 0; i < group; ++i) {
#pragma unroll
    for (int part = 0; part < Format::lanes / group; ++part) {
      auto run = load<Vector<typename Format::Lane, group>>(
          first + (part * group + i) * rows.rowStride);
#pragma unroll
      for (int lane = 0; lane < group; ++lane)
        vectors[i][part * group + lane] = run[lane];
    }
  }
#pragma unroll
  for (int distance = group / 2; distance > 0; distance /= 2)
#pragma unroll
    for (int i = 0; i < group; ++i)
      if (!(i & distance))
        interleave(vectors[i], vectors[i + distance],
                   std::make_index_sequence<Format::lanes>());
#pragma unroll
  for (int i = 0; i < group; ++i)
    store(packed + i * packedStep, vectors[i]);
}

/// Packs the m x k matrix `a` strip by strip, each as one step after another.
template <typename Format>
void packA(const FerryCpuMatrix &a, int64_t m, int64_t k, char *packed) {
  constexpr int64_t vectorBytes = sizeof(typename Format::Lanes);
  constexpr int64_t elementBytes = sizeof(typename Format::Element);
  // A few columns at a time, so that memory is read in long runs.
  constexpr int64_t stepsAtOnce = 8;
  int64_t steps = Format::steps(k);
  int64_t rows = m * Format::parts;

  auto packSteps = [&](int64_t begin, int64_t end, auto packVector) {
    forEachStrip<Format>(rows, [&](Strip strip) {
      int64_t packedStep = strip.vectors * vectorBytes;
      char *out = packed + strip.begin / Format::lanes * vectorBytes * steps +
                  begin * packedStep;
      for (int64_t v = 0; v < strip.vectors; ++v) {
        int64_t lane = std::min(v * Format::lanes, strip.lastVector);
        int64_t row = (strip.begin + lane) / Format::parts;
        packVector(a.data + row * a.rowStride, begin, end,
                   out + v * vectorBytes, packedStep);
      }
    });
  };
  auto readWith = [&](auto rowStride, auto count) {
    return [=, columnStride = a.columnStride](const char *data, int64_t begin,
                                              int64_t end, char *out,
                                              int64_t packedStep) {
      Rows source{data, rowStride, columnStride, count};
      for (int64_t step = begin; step < end; ++step, out += packedStep) {
        int64_t ahead = (step + stepsAtOnce) * 2 / Format::steps(2);
        __builtin_prefetch(data + ahead * columnStride);
        store(out, Format::readA(source, step, k));
      }
    };
  };

  int64_t done = 0;
  if (rows >= Format::lanes && a.rowStride == elementBytes) {
    auto read = readWith(std::integral_constant<int64_t, elementBytes>(),
                         std::integral_constant<int64_t, Format::lanes>());
    for (; done + stepsAtOnce <= steps; done += stepsAtOnce)
      packSteps(done, done + stepsAtOnce, read);
    return packSteps(done, steps, read);
  }
  if (Format::parts == 1 && rows >= Format::lanes &&
      a.columnStride == elementBytes && Format::columnsAreLanes(k)) {
    constexpr int64_t group = 16 / sizeof(typename Format::Lane);
    done = steps / group * group;
    packSteps(0, done,
              [rowStride = a.rowStride](const char *data, int64_t, int64_t end,
                                        char *out, int64_t packedStep) {
                Rows source{data, rowStride, elementBytes, Format::lanes};
                for (int64_t step = 0; step < end; step += group)
                  packTransposed<Format>(source, step, out + step * packedStep,
                                         packedStep);
              });
  }
  packSteps(done, steps, readWith(a.rowStride, m));
}

/// Packs the k x n matrix `b` as contiguous columns of lanes.
template <typename Format>
void packB(const FerryCpuMatrix &b, int64_t k, int64_t n, char *packed,
           int64_t packedColumn) {
  using Lane = typename Format::Lane;
  constexpr int64_t elementBytes = sizeof(typename Format::Element);
  int64_t steps = Format::steps(k);
  auto packColumns = [&](auto stride, int64_t first, int64_t begin,
                         int64_t end) {
    for (int64_t j = first; j < n; ++j) {
      const char *column = b.data + j * b.columnStride;
      auto *out = reinterpret_cast<Lane *>(packed + j * packedColumn);
      for (int64_t step = begin; step < end; ++step)
        out[step] = Format::readB(column, stride, step, k);
    }
  };
  if (b.rowStride == elementBytes)
    return packColumns(std::integral_constant<int64_t, elementBytes>(), 0, 0,
                       steps);

  // Rows are far apart, so visit only a few of them at a time.
  constexpr int64_t group = 16 / sizeof(Lane);
  for (int64_t begin = 0; begin < steps; begin += Format::lanes) {
    int64_t end = std::min(begin + Format::lanes, steps);
    int64_t j = 0;
    if (Format::isPlain && b.columnStride == elementBytes &&
        end - begin == Format::lanes) {
      Rows source{b.data + begin * b.rowStride, b.rowStride, elementBytes,
                  Format::lanes};
      for (; j + group <= n; j += group)
        packTransposed<Format>(source, j,
                               packed + j * packedColumn + begin * sizeof(Lane),
                               packedColumn);
    }
    packColumns(b.rowStride, j, begin, end);
  }
}

} // namespace ferry::rt::cpu

#endif // FERRY_CPU_RUNTIME_MATMUL_PACKING_H
