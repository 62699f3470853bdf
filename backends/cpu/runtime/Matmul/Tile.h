//===- Tile.h - Matmul's register tile --------------------------*- C++ -*-===//
//
// Every element of C sees the same chain of operations whatever the shape of
// the tile that holds it, so results do not depend on how C is divided.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_CPU_RUNTIME_MATMUL_TILE_H
#define FERRY_CPU_RUNTIME_MATMUL_TILE_H

#include "Formats.h"

#include <algorithm>
#include <array>

namespace ferry::rt::cpu {

/// A few vectors of rows by a few columns. Where the rows are no multiple of
/// the vector length, the last vector overlaps the one before it; the lanes
/// that they share compute and store the same values.
struct Tile {
  const char *a;
  int64_t aStep;
  int64_t aLastVector;
  /// Each column is an array of lanes.
  const char *b;
  int64_t bColumnStride;
  char *c;
  int64_t cLastVector;
  int64_t cColumnStride;
  int64_t steps;
  /// Whether to add to C rather than overwrite it.
  bool accumulate;
};

template <typename Format, int Vectors, int Columns>
void multiplyTile(const Tile &tile) {
  using Lane = typename Format::Lane;
  using Lanes = typename Format::Lanes;
  using Sums = typename Format::Sums;
  auto offset = [](int vector, int64_t last) {
    return vector == std::max(Vectors - 1, 1) ? last
                                              : vector * int64_t{sizeof(Lanes)};
  };

#pragma unroll
  for (int j = 0; j < Columns; ++j) {
    const char *column = tile.c + j * tile.cColumnStride;
#pragma unroll
    for (int byte = 0; byte < Vectors * int{sizeof(Sums)}; byte += 64)
      __builtin_prefetch(column + byte, 1);
    __builtin_prefetch(column + tile.cLastVector + sizeof(Sums) - 1, 1);
  }

  Sums sums[Columns][Vectors] = {};
  const char *a = tile.a;
  const char *b[Columns];
#pragma unroll
  for (int j = 0; j < Columns; ++j) {
    b[j] = tile.b + j * tile.bColumnStride;
    // Or LLVM would derive each address from the last, inside the loop.
    asm("" : "+r"(b[j]));
  }
#pragma unroll 2
  for (int64_t step = 0; step < tile.steps; ++step) {
    Lanes rows[Vectors];
#pragma unroll
    for (int v = 0; v < Vectors; ++v)
      rows[v] = load<Lanes>(a + offset(v, tile.aLastVector));
#pragma unroll
    for (int j = 0; j < Columns; ++j) {
      Lanes factor = load<Lane>(b[j] + step * sizeof(Lane));
#pragma unroll
      for (int v = 0; v < Vectors; ++v)
        sums[j][v] = Format::multiplyAdd(sums[j][v], rows[v], factor);
    }
    a += tile.aStep;
  }

  char *c = tile.c;
  int64_t last = tile.cLastVector;
  int64_t columnStride = tile.cColumnStride;
  if (tile.accumulate) {
#pragma unroll
    for (int j = 0; j < Columns; ++j)
#pragma unroll
      for (int v = 0; v < Vectors; ++v)
        sums[j][v] += load<Sums>(c + j * columnStride + offset(v, last));
  }
#pragma unroll
  for (int j = 0; j < Columns; ++j)
#pragma unroll
    for (int v = 0; v < Vectors; ++v)
      store(c + j * columnStride + offset(v, last), sums[j][v]);
}

using TileFunction = void (*)(const Tile &);

template <typename Format, int... I>
constexpr auto listTiles(std::integer_sequence<int, I...>) {
  constexpr int columns = Format::Target::tileColumns;
  return std::array<TileFunction, sizeof...(I)>{
      multiplyTile<Format, I / columns + 1, I % columns + 1>...};
}

template <typename Format>
TileFunction getTile(int64_t vectors, int64_t columns) {
  using Isa = typename Format::Target;
  static constexpr auto tiles = listTiles<Format>(
      std::make_integer_sequence<int, Isa::tileVectors * Isa::tileColumns>());
  return tiles[(vectors - 1) * Isa::tileColumns + columns - 1];
}

} // namespace ferry::rt::cpu

#endif // FERRY_CPU_RUNTIME_MATMUL_TILE_H
