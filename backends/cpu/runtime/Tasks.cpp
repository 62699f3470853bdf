//===- Tasks.cpp - Cutting a kernel into tasks ----------------------------===//
//
// The cuts depend on the extents and never on the threads, so a reduction gives
// the same bits with any team. Cutting a reduction loop also bounds how many
// terms one accumulator sees, which is why one thread takes this path too.
//
//===----------------------------------------------------------------------===//

#include "Processor.h"
#include "Profile.h"
#include "Scratch.h"
#include "Threads.h"
#include "ferry_rt.h"
#include "ferry_rt_cpu.h"

#include <algorithm>
#include <alloca.h>
#include <cstdlib>
#include <utility>

using namespace ferry::rt;

namespace {

/// A kernel's iteration space, cut into a grid of boxes.
class Grid {
public:
  Grid(const FerryCpuKernel &kernel, const int64_t *extents,
       int64_t nanoseconds);

  int64_t size() const { return boxes; }
  bool cutsReduction() const;

  /// Lays out the partial views of `frame` from `memory`: each holds an array
  /// like the output for every piece of the reduction. Returns their size.
  int64_t placePartials(int64_t *frame, int64_t memory) const;

  /// Makes `box`, a copy of `whole`, describe box number `index`.
  void selectBox(int64_t index, const int64_t *whole, int64_t *box) const;

  /// Makes the reduction loops of `frame` run over the partial results.
  void selectPartials(int64_t *frame) const;

private:
  void cut(const int64_t *extents, int64_t wanted, int64_t grain);
  bool isReduction(int loop) const { return kernel.reductionLoops >> loop & 1; }
  bool isTiled(int loop) const {
    return loop >= kernel.loops - kernel.tiledLoops;
  }
  int viewOffset(int view) const {
    return kernel.loops + view * (kernel.loops + 1);
  }
  int firstPartial() const { return kernel.views - kernel.accumulators; }

  const FerryCpuKernel &kernel;
  int64_t boxes = 1;
  // Small, since every worker must fetch them from the caller's cache.
  int16_t pieces[FerryCpuMaxLoops];
};

} // namespace

static constexpr int64_t maxBoxes = 4096;
/// Enough boxes to share evenly.
static constexpr int64_t fewBoxes = 16;
/// Tiled loops are cut on multiples of this, which every tile size divides.
static constexpr int64_t tileAlignment = 32;

static int64_t floorPowerOfTwo(int64_t value) {
  return int64_t{1} << (63 - __builtin_clzll(value));
}

Grid::Grid(const FerryCpuKernel &kernel, const int64_t *extents,
           int64_t nanoseconds)
    : kernel(kernel) {
  int64_t wanted = floorPowerOfTwo(
      std::clamp<int64_t>(nanoseconds / nanosecondsPerThread, 1, maxBoxes));
  for (int64_t grain : {1024, 256, 64}) {
    cut(extents, wanted, grain);
    if (boxes >= std::min(wanted, grain == 1024 ? fewBoxes : 2))
      break;
  }
}

/// Cuts the outer loops first, which keeps each box's memory together and the
/// pieces of a reduction in array element order.
void Grid::cut(const int64_t *extents, int64_t wanted, int64_t grain) {
  int vectorLoop = kernel.loops - 1;
  boxes = 1;
  for (int loop = 0; loop < kernel.loops; ++loop) {
    // A piece of a reduction around the vector loop costs a whole row of
    // partial results.
    int64_t least = 1;
    if (loop == vectorLoop || (isReduction(loop) && !isReduction(vectorLoop)))
      least = grain;
    else if (isTiled(loop))
      least = tileAlignment;
    int64_t most = std::max<int64_t>(extents[loop] / least, 1);
    if (least > 1)
      most = floorPowerOfTwo(most);
    pieces[loop] = int16_t(std::min(most, divideCeil(wanted, boxes)));
    boxes *= pieces[loop];
  }
}

bool Grid::cutsReduction() const {
  for (int loop = 0; loop < kernel.loops; ++loop)
    if (isReduction(loop) && pieces[loop] > 1)
      return true;
  return false;
}

int64_t Grid::placePartials(int64_t *frame, int64_t memory) const {
  int64_t used = 0;
  for (int i = 0; i < kernel.accumulators; ++i) {
    int64_t *view = frame + viewOffset(firstPartial() + i);
    view[0] = memory + used;
    int64_t stride = kernel.accumulatorBytes[i];
    for (int loop = kernel.loops - 1; loop >= 0; --loop) {
      view[1 + loop] = stride;
      stride *= isReduction(loop) ? pieces[loop] : frame[loop];
    }
    used += alignTo(stride, cacheLineBytes);
  }
  return used;
}

void Grid::selectBox(int64_t index, const int64_t *whole, int64_t *box) const {
  int views = cutsReduction() ? kernel.views : firstPartial();
  for (int view = 0; view < views; ++view)
    box[viewOffset(view)] = whole[viewOffset(view)];
  for (int loop = kernel.loops - 1; loop >= 0; --loop) {
    if (pieces[loop] == 1)
      continue;
    int64_t piece = index % pieces[loop];
    index /= pieces[loop];
    int64_t alignment = isTiled(loop) ? tileAlignment : 1;
    int64_t begin = partBegin(whole[loop], piece, pieces[loop], alignment);
    box[loop] =
        partBegin(whole[loop], piece + 1, pieces[loop], alignment) - begin;
    for (int view = 0; view < views; ++view) {
      bool countsPieces = view >= firstPartial() && isReduction(loop);
      int64_t *words = box + viewOffset(view);
      words[0] += (countsPieces ? piece : begin) * words[1 + loop];
    }
  }
}

void Grid::selectPartials(int64_t *frame) const {
  for (int loop = 0; loop < kernel.loops; ++loop)
    if (isReduction(loop))
      frame[loop] = pieces[loop];
}

void ferry_rt_cpu_run(const char *site, const FerryCpuKernel *kernel,
                      FerryCpuTask task, FerryCpuTask finish, int32_t level,
                      int64_t nanoseconds, int64_t *frame) {
  ProfiledCall call(site, "cpu", cpu::getLevelName(level));
  Grid grid(*kernel, frame, nanoseconds);
  if (grid.size() == 1)
    return task(frame);

  bool needsFinish = grid.cutsReduction();
  alignas(cacheLineBytes) char fewPartials[1024];
  void *manyPartials = nullptr;
  if (needsFinish) {
    auto bytes = grid.placePartials(frame, intptr_t(fewPartials));
    if (bytes > int64_t{sizeof(fewPartials)}) {
      manyPartials = ferry_rt_allocate(site, bytes);
      grid.placePartials(frame, intptr_t(manyPartials));
    }
  }

  // Each thread takes the same part of every kernel, and starts from the end at
  // which it left the last one, since that is what its caches still hold.
  static thread_local bool nextRunsBackwards = true;
  bool backwards = std::exchange(nextRunsBackwards, !nextRunsBackwards);
  auto runBoxes = [=](int thread, int team) {
    auto *box =
        static_cast<int64_t *>(alloca(kernel->frameWords * sizeof(int64_t)));
    std::copy_n(frame, kernel->frameWords, box);
    int64_t begin = partBegin(grid.size(), thread, team);
    int64_t end = partBegin(grid.size(), thread + 1, team);
    for (int64_t i = begin; i < end; ++i) {
      grid.selectBox(backwards ? begin + end - 1 - i : i, frame, box);
      task(box);
    }
  };
  int64_t threads = std::min<int64_t>(chooseThreads(nanoseconds), grid.size());
  call.setThreads(runOnThreads(static_cast<int>(threads), runBoxes));

  if (needsFinish) {
    grid.selectPartials(frame);
    finish(frame);
    std::free(manyPartials);
  }
}
