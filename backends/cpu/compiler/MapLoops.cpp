//===- MapLoops.cpp - Loops for kernels that do not reduce ----------------===//
//
// The output overlaps no input, so a last vector that would run past the end
// steps back instead and computes some elements twice.
//
//===----------------------------------------------------------------------===//

#include "Loops.h"

using namespace mlir;
using namespace ferry;
using namespace ferry::cpu;

static SmallVector<unsigned> getFirstLoops(unsigned count) {
  return llvm::to_vector(llvm::seq(count));
}

static void emitElements(const Box &box, const Point &point, unsigned lanes,
                         BodyEmitter::GetArgument getArgument) {
  Lanes result =
      BodyEmitter(box.b, lanes, getArgument).get(box.schedule.kernel.result);
  box.output.store(box.b, point, box.schedule.getVectorLoop(), result);
}

static void emitElements(const Box &box, const Point &point, unsigned lanes) {
  emitElements(box, point, lanes, [&](BlockArgument argument) {
    return box.getArgument(argument, point, lanes);
  });
}

static void emitRows(const Box &box, Width width) {
  Emitter &b = box.b;
  Index length = box.extents.back();
  int64_t step = int64_t{width.lanes} * width.unroll;
  Index unrolledEnd = width.unroll > 1 ? length / step * step : b.index(0);
  box.forEachPoint(getFirstLoops(box.schedule.size() - 1), [&](Point point) {
    b.loop(b.index(0), unrolledEnd, b.index(step), [&](Index i) {
      for (int64_t offset = 0; offset < step; offset += width.lanes) {
        point.back() = i + offset;
        emitElements(box, point, width.lanes);
      }
    });
    b.loop(unrolledEnd, length, b.index(width.lanes), [&](Index i) {
      point.back() = i.min(length - width.lanes);
      emitElements(box, point, width.lanes);
    });
  });
}

/// Transposes each `rows.size()` x `rows.size()` block of `rows` in place.
static void transposeBlocks(Emitter &b, MutableArrayRef<Value> rows) {
  int64_t group = int64_t(rows.size()), lanes = countLanes(rows.front());
  auto interleave = [&](Value x, Value y, int64_t half) {
    return b.shuffle(x, y, lanes, [&](int64_t i) {
      return i / group * group + (half * group + i % group) / 2 + i % 2 * lanes;
    });
  };
  for (int64_t distance = group / 2; distance > 0; distance /= 2) {
    for (int64_t i = 0; i < group; ++i) {
      if (i & distance)
        continue;
      Value x = rows[i], y = rows[i + distance];
      rows[i] = interleave(x, y, 0);
      rows[i + distance] = interleave(x, y, 1);
    }
  }
}

static Value concatenate(Emitter &b, ArrayRef<Value> runs) {
  if (runs.size() == 1)
    return runs.front();
  Value low = concatenate(b, runs.take_front(runs.size() / 2));
  Value high = concatenate(b, runs.drop_front(runs.size() / 2));
  return b.shuffle(low, high, 2 * countLanes(low), [](int64_t i) { return i; });
}

/// Loads `group` vectors along the vector loop from a view that is contiguous
/// along the loop before it. Runs of `group` elements go straight to the right
/// part of a register, which leaves only shuffles within those parts.
static State loadTransposed(Emitter &b, const View &view, Point point,
                            unsigned lanes, unsigned group) {
  Index first = point.back();
  auto runs = llvm::map_to_vector(llvm::seq(lanes), [&](unsigned lane) {
    point.back() = first + lane;
    return view.load(b, point, point.size() - 2, group);
  });
  State result(group);
  for (unsigned part : llvm::seq(runs.front().size())) {
    SmallVector<Value> rows;
    for (unsigned row : llvm::seq(group)) {
      SmallVector<Value> pieces;
      for (unsigned lane = row; lane < lanes; lane += group)
        pieces.push_back(runs[lane][part]);
      rows.push_back(concatenate(b, pieces));
    }
    transposeBlocks(b, rows);
    for (auto [vector, row] : llvm::zip(result, rows))
      vector.push_back(row);
  }
  return result;
}

/// `group` rows of the output, one vector long.
static void emitTile(const Box &box, const Point &corner, unsigned lanes,
                     unsigned group) {
  DenseMap<Value, State> transposed;
  for (auto [view, access] : llvm::zip(box.inputs, box.schedule.kernel.inputs))
    if (box.schedule.isTransposed(access))
      transposed[access.element] =
          loadTransposed(box.b, view, corner, lanes, group);
  for (unsigned row : llvm::seq(group)) {
    Point point = corner;
    point[point.size() - 2] = corner[point.size() - 2] + row;
    emitElements(box, point, lanes, [&](BlockArgument argument) {
      auto tile = transposed.find(argument);
      return tile != transposed.end() ? tile->second[row]
                                      : box.getArgument(argument, point, lanes);
    });
  }
}

/// Tiles within blocks that use up whole cache lines on both sides.
static void emitTiles(const Box &box, unsigned lanes, unsigned group) {
  Emitter &b = box.b;
  unsigned rowLoop = box.schedule.size() - 2;
  Index rows = box.extents[rowLoop], length = box.extents.back();
  int64_t bytes = getBytes(box.output.element);
  Index blockRows = b.index(std::max<int64_t>(128 / bytes, group));
  Index blockLength = b.index(256);

  box.forEachPoint(getFirstLoops(rowLoop), [&](Point point) {
    b.loop(b.index(0), length, blockLength, [&](Index left) {
      Index right = (left + blockLength).min(length);
      b.loop(b.index(0), rows, blockRows, [&](Index top) {
        Index bottom = (top + blockRows).min(rows);
        b.loop(left, right, b.index(lanes), [&](Index i) {
          point.back() = i.min(length - lanes);
          b.loop(top, bottom, b.index(group), [&](Index row) {
            point[rowLoop] = row.min(rows - group);
            emitTile(box, point, lanes, group);
          });
        });
      });
    });
  });
}

void cpu::emitMapLoops(const Box &box, Width width) {
  Emitter &b = box.b;
  const Schedule &schedule = box.schedule;
  auto emitScalar = [&] {
    box.forEachPoint(getFirstLoops(schedule.size()),
                     [&](const Point &point) { emitElements(box, point, 1); });
  };
  if (width.lanes == 1)
    return emitScalar();
  auto fills = [&](unsigned lanes) {
    return b.both(box.isContiguous(),
                  box.reaches(schedule.getVectorLoop(), lanes));
  };
  if (!schedule.hasTransposes)
    return b.branch(
        fills(width.lanes), [&] { emitRows(box.assumeContiguous(), width); },
        emitScalar);

  // A tile has an address for each lane, and its vectors must fit in registers.
  constexpr unsigned maxLanes = 16, maxGroup = 8, groupBytes = 16;
  unsigned lanes = std::min(width.lanes, maxLanes);
  unsigned group = std::min({lanes, maxGroup, groupBytes / schedule.laneBytes});
  b.branch(
      b.both(fills(lanes), box.reaches(schedule.getVectorLoop() - 1, group)),
      [&] { emitTiles(box.assumeContiguous(), lanes, group); }, emitScalar);
}
