//===- Neighbours.cpp - Sharing the machine -------------------------------===//
//
// A team is as slow as its last thread, and one that has lost its core costs a
// whole time slice. So gains are kept as credit, and a debt is followed by a
// spell without threads that grows for as long as the debts keep coming.
//
//===----------------------------------------------------------------------===//

#include "Neighbours.h"
#include "Clock.h"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

using namespace ferry::rt;

namespace {

struct Account {
  int64_t credit;
  /// A debt is followed by a pause this many times as long.
  int64_t penalty = 1;
  int64_t pauseEnd = 0;
};

} // namespace

/// Forgives a rare interruption on a machine that is otherwise ours.
static constexpr int64_t mostCredit = 8'000'000;
static thread_local Account account{mostCredit / 2};

void ferry::rt::reportGain(int64_t nanoseconds) {
  constexpr int64_t mostPenalty = 256, longestPause = 2 * nanosecondsPerSecond;
  account.credit = std::min(account.credit + nanoseconds, mostCredit);
  if (account.credit == mostCredit)
    account.penalty = 1;
  if (account.credit >= 0)
    return;
  account.pauseEnd =
      now() + std::min(-account.credit * account.penalty, longestPause);
  account.penalty = std::min(account.penalty * 16, mostPenalty);
  account.credit = 0;
}

bool ferry::rt::areCoresContended() {
  if (account.pauseEnd && now() >= account.pauseEnd)
    account.pauseEnd = 0;
  return account.pauseEnd != 0;
}

/// Reads up to two numbers. One that is missing, or is "max", stays as it is.
static void readNumbers(const char *directory, const char *name, long &first,
                        long &second) {
  char path[PATH_MAX + 32], text[64];
  std::snprintf(path, sizeof(path), "%s/%s", directory, name);
  FILE *file = std::fopen(path, "re");
  if (!file)
    return;
  if (char *next = std::fgets(text, sizeof(text), file))
    for (long *number : {&first, &second})
      if (long value = std::strtol(next, &next, 10))
        *number = value;
  std::fclose(file);
}

/// The tightest quota from the group in `directory` up to its first `base`
/// bytes.
static long getQuotaOfGroup(char *directory, size_t base) {
  long cores = INT_MAX;
  for (char *end = directory + std::strlen(directory);
       end && end >= directory + base; end = std::strrchr(directory, '/')) {
    *end = '\0';
    long quota = -1, period = 0, unused = 0;
    readNumbers(directory, "cpu.max", quota, period);
    readNumbers(directory, "cpu.cfs_quota_us", quota, unused);
    readNumbers(directory, "cpu.cfs_period_us", period, unused);
    if (quota > 0 && period > 0)
      cores = std::min(cores, std::max(quota / period, 1L));
  }
  return cores;
}

int ferry::rt::getCpuQuota(const char *root) {
  char path[PATH_MAX], line[PATH_MAX];
  std::snprintf(path, sizeof(path), "%s/proc/self/cgroup", root);
  FILE *groups = std::fopen(path, "re");
  long cores = INT_MAX;
  // A line is "number:controllers:path", with no controllers in version 2.
  while (groups && std::fgets(line, sizeof(line), groups)) {
    char *rest = line;
    strsep(&rest, ":");
    const char *controllers = strsep(&rest, ":");
    const char *group = strsep(&rest, "\n");
    if (!group || (*controllers && !std::strstr(controllers, "cpu")))
      continue;
    int base = std::snprintf(path, sizeof(path), "%s/sys/fs/cgroup/%s", root,
                             controllers);
    if (base < 0 || base >= PATH_MAX)
      continue;
    std::snprintf(path + base, sizeof(path) - base, "%s", group);
    cores = std::min(cores, getQuotaOfGroup(path, base));
  }
  if (groups)
    std::fclose(groups);
  return static_cast<int>(cores);
}
