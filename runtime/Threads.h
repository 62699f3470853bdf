//===- Threads.h - Running work on libomp's threads -------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_THREADS_H
#define FERRY_RUNTIME_THREADS_H

#include <cstdint>

namespace ferry::rt {

/// The least work, in nanoseconds on one core, that pays for one more thread.
constexpr int64_t nanosecondsPerThread = 2000;

/// How many threads should share work that would take one core `nanoseconds`.
int chooseThreads(int64_t nanoseconds);

/// Calls `body(context, thread, team)` on each of at most `threads` threads,
/// under the caller's floating-point modes, and gives the caller the IEEE flags
/// that they raise. Returns the size of the team.
int runOnThreads(int threads, void (*body)(const void *, int, int),
                 const void *context);

template <typename Body>
int runOnThreads(int threads, const Body &body) {
  if (threads == 1) {
    body(0, 1);
    return 1;
  }
  auto call = [](const void *context, int thread, int team) {
    (*static_cast<const Body *>(context))(thread, team);
  };
  return runOnThreads(threads, call, &body);
}

/// Where part `index` of `parts` starts when `size` items are shared evenly
/// with every boundary but the last on a multiple of `alignment`.
inline int64_t partBegin(int64_t size, int64_t index, int64_t parts,
                         int64_t alignment = 1) {
  if (index == parts)
    return size;
  return (size * index / parts + alignment / 2) / alignment * alignment;
}

} // namespace ferry::rt

#endif // FERRY_RUNTIME_THREADS_H
