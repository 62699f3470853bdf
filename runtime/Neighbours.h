//===- Neighbours.h - Sharing the machine -----------------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_NEIGHBOURS_H
#define FERRY_RUNTIME_NEIGHBOURS_H

#include <cstdint>

namespace ferry::rt {

/// How many whole cores the process's control groups let it keep busy. `root`
/// is where /proc and /sys are.
int getCpuQuota(const char *root = "");

/// Records how much sooner a team finished than one thread would have.
void reportGain(int64_t nanoseconds);

/// Whether teams have lately been slower than one thread, as they are when
/// other processes want the cores.
bool areCoresContended();

} // namespace ferry::rt

#endif // FERRY_RUNTIME_NEIGHBOURS_H
