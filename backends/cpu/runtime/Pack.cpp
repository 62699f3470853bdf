//===- Pack.cpp - The pack and unpack intrinsics --------------------------===//
//
// Counting each piece of the mask first tells every thread where its elements
// go. They then move without a branch, which a random mask would defeat.
//
//===----------------------------------------------------------------------===//

#include "Profile.h"
#include "Threads.h"
#include "ferry_rt.h"
#include "ferry_rt_cpu.h"

#include <algorithm>
#include <flang/ISO_Fortran_binding.h>

using namespace ferry::rt;

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
void _FortranAPack(void *, const void *, const void *, const void *,
                   const char *, int);
void _FortranAUnpack(void *, const void *, const void *, const void *,
                     const char *, int);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

template <int Bytes>
struct Element {
  char bytes[Bytes];
};

/// A mask cut into pieces, with the number of true elements before each.
struct CountedMask {
  CountedMask(const CFI_cdesc_t &mask, int64_t size);

  /// Calls `visit(logicals, piece, begin, end)` on threads.
  template <typename Visit>
  int forEachPiece(Visit visit) const;
  int64_t getCount() const { return before[pieces]; }

  static constexpr int maxPieces = 256;
  const CFI_cdesc_t &mask;
  int64_t size;
  int pieces;
  int64_t before[maxPieces + 1] = {};
};

} // namespace

/// The number of elements, or -1 if they are not contiguous.
static int64_t getContiguousSize(const CFI_cdesc_t &array) {
  int64_t size = 1;
  for (int i = 0; i < array.rank; ++i) {
    if (array.dim[i].extent > 1 &&
        array.dim[i].sm != size * int64_t(array.elem_len))
      return -1;
    size *= array.dim[i].extent;
  }
  return size;
}

static bool haveSameShape(const CFI_cdesc_t &a, const CFI_cdesc_t &b) {
  if (a.rank != b.rank)
    return false;
  for (int i = 0; i < a.rank; ++i)
    if (a.dim[i].extent != b.dim[i].extent)
      return false;
  return true;
}

template <typename Visit>
int CountedMask::forEachPiece(Visit visit) const {
  return runOnThreads(pieces, [&](int thread, int team) {
    for (int64_t i = partBegin(pieces, thread, team);
         i < partBegin(pieces, thread + 1, team); ++i) {
      auto run = [&](auto logical) {
        visit(static_cast<const decltype(logical) *>(mask.base_addr), i,
              partBegin(size, i, pieces), partBegin(size, i + 1, pieces));
      };
      mask.elem_len == 1 ? run(uint8_t(0)) : run(uint32_t(0));
    }
  });
}

CountedMask::CountedMask(const CFI_cdesc_t &mask, int64_t size)
    : mask(mask), size(size),
      pieces(std::min(chooseThreads(size / 2), maxPieces)) {
  forEachPiece(
      [&](const auto *logicals, int64_t piece, int64_t begin, int64_t end) {
        // Blocks keep the vector lanes as narrow as the mask.
        constexpr int64_t block = 224;
        int64_t count = 0, i = begin;
        for (; i + block <= end; i += block) {
          std::decay_t<decltype(*logicals)> few = 0;
          for (int64_t j = i; j < i + block; ++j)
            few += logicals[j] != 0;
          count += few;
        }
        for (; i < end; ++i)
          count += logicals[i] != 0;
        before[piece + 1] = count;
      });
  for (int i = 0; i < pieces; ++i)
    before[i + 1] += before[i];
}

template <typename Visit>
static void withElement(size_t bytes, Visit visit) {
  switch (bytes) {
  case 1:
    return visit(Element<1>());
  case 2:
    return visit(Element<2>());
  case 4:
    return visit(Element<4>());
  case 8:
    return visit(Element<8>());
  default:
    return visit(Element<16>());
  }
}

/// The result has its type and rank already, and its extents.
static void allocate(const char *site, CFI_cdesc_t &result) {
  auto bytes = int64_t(result.elem_len);
  for (int i = 0; i < result.rank; ++i) {
    result.dim[i].lower_bound = 1;
    result.dim[i].sm = bytes;
    bytes *= result.dim[i].extent;
  }
  result.base_addr = ferry_rt_allocate(site, bytes);
}

static bool isPlainMask(const CFI_cdesc_t &mask) {
  return mask.rank > 0 && (mask.elem_len == 1 || mask.elem_len == 4) &&
         getContiguousSize(mask) >= 0;
}

void ferry_rt_cpu_pack(const char *site, void *resultBox, const void *arrayBox,
                       const void *maskBox, const void *vectorBox,
                       const char *file, int32_t line) {
  auto &result = *static_cast<CFI_cdesc_t *>(resultBox);
  const auto &array = *static_cast<const CFI_cdesc_t *>(arrayBox);
  const auto &mask = *static_cast<const CFI_cdesc_t *>(maskBox);
  int64_t size = getContiguousSize(array);
  if (vectorBox || size < 0 || !isPlainMask(mask) ||
      !haveSameShape(array, mask))
    return _FortranAPack(resultBox, arrayBox, maskBox, vectorBox, file, line);

  ProfiledCall call(site, "cpu", "baseline");
  CountedMask counted(mask, size);
  result.dim[0].extent = counted.getCount();
  allocate(site, result);
  withElement(array.elem_len, [&](auto element) {
    const auto *from = static_cast<const decltype(element) *>(array.base_addr);
    auto *to = static_cast<decltype(element) *>(result.base_addr);
    call.setThreads(counted.forEachPiece(
        [&, from, to](const auto *logicals, int64_t piece, int64_t i, int64_t) {
          auto *next = to + counted.before[piece],
               *end = to + counted.before[piece + 1];
          auto take = [&, from] {
            *next = from[i];
            next += logicals[i++] != 0;
          };
          constexpr int unroll = 8;
          while (end - next >= unroll)
            for (int j = 0; j < unroll; ++j)
              take();
          while (next != end)
            take();
        }));
  });
}

void ferry_rt_cpu_unpack(const char *site, void *resultBox,
                         const void *vectorBox, const void *maskBox,
                         const void *fieldBox, const char *file, int32_t line) {
  auto &result = *static_cast<CFI_cdesc_t *>(resultBox);
  const auto &vector = *static_cast<const CFI_cdesc_t *>(vectorBox);
  const auto &mask = *static_cast<const CFI_cdesc_t *>(maskBox);
  const auto &field = *static_cast<const CFI_cdesc_t *>(fieldBox);
  int64_t available = getContiguousSize(vector);
  if (available < 0 || !isPlainMask(mask) || getContiguousSize(field) < 0 ||
      (field.rank > 0 && !haveSameShape(field, mask)))
    return _FortranAUnpack(resultBox, vectorBox, maskBox, fieldBox, file, line);

  ProfiledCall call(site, "cpu", "baseline");
  CountedMask counted(mask, getContiguousSize(mask));
  if (counted.getCount() > available)
    ferry_rt_stop_mismatch(site, "the size of the vector", available,
                           counted.getCount());
  for (int i = 0; i < mask.rank; ++i)
    result.dim[i].extent = mask.dim[i].extent;
  allocate(site, result);
  withElement(vector.elem_len, [&](auto element) {
    using Pointer = decltype(element) *;
    call.setThreads(counted.forEachPiece(
        [&](const auto *logicals, int64_t piece, int64_t begin, int64_t end) {
          auto next =
              static_cast<Pointer>(vector.base_addr) + counted.before[piece];
          auto other = static_cast<Pointer>(field.base_addr),
               to = static_cast<Pointer>(result.base_addr);
          int64_t step = field.rank > 0;
          for (int64_t i = begin; i < end; ++i) {
            bool isTrue = logicals[i] != 0;
            to[i] =
                *(__builtin_unpredictable(isTrue) ? next : other + i * step);
            next += isTrue;
          }
        }));
  });
}
