//===- Blocking.h - One thread's share of a matrix product ------*- C++ -*-===//
//
// A block of A stays in the second-level cache while panels of B pass through
// the first. Operands are packed only where reading them in place is slower.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_CPU_RUNTIME_MATMUL_BLOCKING_H
#define FERRY_CPU_RUNTIME_MATMUL_BLOCKING_H

#include "Epilogue.h"
#include "Packing.h"
#include "Processor.h"
#include "Threads.h"
#include "Tile.h"

namespace ferry::rt::cpu {

/// How many elements along k one pass over C takes in. This is the only choice
/// here that affects rounding, so it depends on the whole product's shape
/// alone.
template <typename Format>
int64_t chooseDepth(const FerryCpuProduct &p) {
  constexpr int64_t passBytes = 2048;
  int64_t most = passBytes / sizeof(typename Format::Element);
  most = std::min(most, 2 * passBytes / Format::steps(2) /
                            int64_t{sizeof(typename Format::Lane)});
  // An A that is read in place streams best a few columns at a time.
  if (p.n <= 2 * Format::Target::tileColumns &&
      p.m * sizeof(typename Format::Element) >= 1024)
    most = 16;
  if (p.k <= most)
    return p.k;
  return alignTo(divideCeil(p.k, divideCeil(p.k, most)), 8);
}

/// Stores an m x n array of sums into `c`.
template <typename Format>
void storeSums(const char *sums, int64_t sumsColumn, int64_t m, int64_t n,
               const FerryCpuMatrix &c) {
  auto storeWith = [&](auto rowStride) {
    for (int64_t j = 0; j < n; ++j) {
      const auto *in =
          reinterpret_cast<const typename Format::Sum *>(sums + j * sumsColumn);
      char *out = c.data + j * c.columnStride;
      for (int64_t i = 0; i < m; ++i)
        store(out + i * rowStride, Format::toElement(in + i * Format::parts));
    }
  };
  constexpr int64_t elementBytes = sizeof(typename Format::Element);
  if (c.rowStride == elementBytes)
    storeWith(std::integral_constant<int64_t, elementBytes>());
  else
    storeWith(c.rowStride);
}

template <typename Format>
class BlockedProduct {
  static constexpr int64_t elementBytes = sizeof(typename Format::Element);
  static constexpr int64_t laneBytes = sizeof(typename Format::Lane);
  static constexpr int64_t vectorBytes = sizeof(typename Format::Lanes);
  static constexpr int64_t tileColumns = Format::Target::tileColumns;
  static constexpr int64_t tileRows =
      Format::Target::tileVectors * Format::lanes / Format::parts;
  /// Bounds the rows and columns that a buffer for B or C holds.
  static constexpr int64_t bufferedExtent = 1024;

public:
  /// The bytes in a column of sums for `m` rows, never less than one vector.
  static int64_t getSumsColumn(int64_t m) {
    return alignTo(m * Format::parts * laneBytes, vectorBytes);
  }

  /// If `wantsSums`, `p.c` takes unnarrowed sums in columns of `getSumsColumn`.
  BlockedProduct(const char *site, const FerryCpuProduct &p, int64_t depth,
                 Epilogue epilogue, bool wantsSums = false)
      : p(p), depth(depth), epilogue(epilogue),
        bufferedColumns(epilogue.code ? 192 : bufferedExtent) {
    bool fillsVector = p.m * Format::parts >= Format::lanes;
    buffersC = epilogue.code ||
               (!wantsSums && !(Format::columnsAreSums && fillsVector &&
                                p.c.rowStride == elementBytes));
    bool isSmallA = p.m * depth * elementBytes <= 16 << 10;
    packsA =
        !(Format::isPlain && fillsVector && p.a.rowStride == elementBytes &&
          (p.n <= 2 * tileColumns || (isSmallA && p.n <= 48)));
    packsB = p.b.rowStride != elementBytes || !Format::columnsAreLanes(p.k);

    int64_t rowBytes = Format::steps(depth) * laneBytes * Format::parts;
    blockRows = p.m * rowBytes <= getL2Bytes() / 2
                    ? p.m
                    : std::max(getL2Bytes() / 2 / rowBytes, 4 * tileRows);
    // An odd number of lines keeps the columns in different cache sets.
    packedBColumn =
        (divideCeil(Format::steps(depth) * laneBytes, cacheLineBytes) | 1) *
        cacheLineBytes;

    auto bounded = [](int64_t extent, int64_t limit) {
      return std::min(extent, limit + tileRows);
    };
    int64_t columns = bounded(p.n, bufferedColumns);
    sumsColumn = getSumsColumn(bounded(p.m, bufferedExtent));
    int64_t aBytes =
        packsA ? getSumsColumn(bounded(p.m, blockRows)) * Format::steps(depth)
               : 0;
    aBytes = alignTo(aBytes, cacheLineBytes);
    int64_t bBytes = packsB ? packedBColumn * columns : 0;
    int64_t cBytes = buffersC ? sumsColumn * columns : 0;
    if (int64_t bytes = aBytes + bBytes + cBytes) {
      packedA = getScratch(site, bytes);
      packedB = packedA + aBytes;
      sums = packedB + bBytes;
    }
  }

  void run() {
    int64_t columns = packsB || buffersC ? bufferedColumns : p.n;
    forEachPart(p.n, columns, tileColumns, [&](int64_t j, int64_t n) {
      forEachPart(p.m, buffersC ? bufferedExtent : p.m, tileRows,
                  [&](int64_t i, int64_t m) { multiplyRegion(i, m, j, n); });
    });
  }

private:
  /// Visits even parts of `size`, each less than `most + alignment` long.
  template <typename Visit>
  [[gnu::always_inline]] static void
  forEachPart(int64_t size, int64_t most, int64_t alignment, Visit visit) {
    int64_t parts = size <= most ? 1 : divideCeil(size, most);
    for (int64_t part = 0, begin = 0; part < parts; ++part) {
      int64_t end = partBegin(size, part + 1, parts, alignment);
      visit(begin, end - begin);
      begin = end;
    }
  }

  /// Computes the m x n region of C at (i, j) in full.
  void multiplyRegion(int64_t i, int64_t m, int64_t j, int64_t n) {
    FerryCpuMatrix c = subMatrix(p.c, i, j);
    FerryCpuMatrix target = c;
    if (buffersC)
      target = {sums, Format::parts * laneBytes, sumsColumn};

    for (int64_t done = 0; done < p.k; done += depth) {
      int64_t k = std::min(depth, p.k - done);
      FerryCpuMatrix b = subMatrix(p.b, done, j);
      if (packsB) {
        packB<Format>(b, k, n, packedB, packedBColumn);
        b = {packedB, laneBytes, packedBColumn};
      }
      forEachPart(m, blockRows, tileRows, [&](int64_t row, int64_t rows) {
        multiplyBlock(subMatrix(p.a, i + row, done), b,
                      subMatrix(target, row, 0), rows, n, k, done > 0);
      });
    }
    if (epilogue.code)
      epilogue.apply(sums, sumsColumn, i, m, j, n);
    else if (buffersC)
      storeSums<Format>(sums, sumsColumn, m, n, c);
  }

  /// The columns of `b` hold lanes, and `c` holds sums.
  void multiplyBlock(const FerryCpuMatrix &a, const FerryCpuMatrix &b,
                     const FerryCpuMatrix &c, int64_t m, int64_t n, int64_t k,
                     bool accumulate) {
    if (packsA)
      packA<Format>(a, m, k, packedA);
    Tile tile{};
    tile.bColumnStride = b.columnStride;
    tile.cColumnStride = c.columnStride;
    tile.steps = Format::steps(k);
    tile.accumulate = accumulate;

    // The last panels give up a column each rather than leave a narrow one.
    int64_t panels = divideCeil(n, tileColumns);
    for (int64_t j = 0, columns = 0; j < n; j += columns, --panels) {
      columns = panels > tileColumns ? tileColumns
                                     : uint32_t(n - j + panels - 1) / panels;
      tile.b = b.data + j * b.columnStride;
      forEachStrip<Format>(m * Format::parts, [&](Strip strip) {
        tile.cLastVector = strip.lastVector * laneBytes;
        if (packsA) {
          tile.a = packedA + strip.begin * laneBytes * tile.steps;
          tile.aStep = strip.vectors * vectorBytes;
          tile.aLastVector = tile.aStep - vectorBytes;
        } else {
          tile.a = a.data + strip.begin * laneBytes;
          tile.aStep = a.columnStride;
          tile.aLastVector = tile.cLastVector;
        }
        tile.c = c.data + strip.begin * laneBytes + j * c.columnStride;
        getTile<Format>(strip.vectors, columns)(tile);
      });
    }
  }

  const FerryCpuProduct &p;
  int64_t depth;
  Epilogue epilogue;
  /// Fewer for an epilogue, which should find its block still in the caches.
  int64_t bufferedColumns;
  int64_t blockRows;
  bool packsA, packsB, buffersC;
  char *packedA = nullptr;
  char *packedB = nullptr;
  char *sums = nullptr;
  int64_t packedBColumn;
  int64_t sumsColumn;
};

} // namespace ferry::rt::cpu

#endif // FERRY_CPU_RUNTIME_MATMUL_BLOCKING_H
