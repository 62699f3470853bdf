//===- Processor.cpp - What this CPU offers -------------------------------===//

#include "Processor.h"
#include "Errors.h"
#include "Profile.h"
#include "Settings.h"
#include "Threads.h"
#include "ferry_rt_cpu.h"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <unistd.h>

using namespace ferry::rt;

int32_t ferry_rt_cpu_level = FerryCpuBaseline;
int64_t ferry_rt_cpu_direct_limit = 0;

static constexpr std::string_view levelNames[] = {"baseline", "avx2", "avx512",
                                                  "avx512-dot"};
static int64_t l2Bytes = 512 << 10;
static int64_t l3Bytes = 32 << 20;

const char *cpu::getLevelName(int32_t level) {
  return levelNames[level].data();
}

int64_t cpu::getL2Bytes() { return l2Bytes; }
int64_t cpu::getLastCacheBytes() { return l3Bytes; }

static int32_t detectLevel() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
    return FerryCpuBaseline;
  if (!__builtin_cpu_supports("avx512vl") ||
      !__builtin_cpu_supports("avx512bw") ||
      !__builtin_cpu_supports("avx512dq"))
    return FerryCpuAvx2;
  if (!__builtin_cpu_supports("avx512vnni") ||
      !__builtin_cpu_supports("avx512bf16"))
    return FerryCpuAvx512;
  return FerryCpuAvx512Dot;
#else
  return FerryCpuBaseline;
#endif
}

/// Runs before the program's own constructors.
[[gnu::constructor(101)]] static void initializeProcessor() {
  initialize();
  int32_t level = detectLevel();
  if (const char *name = getSetting("FERRY_CPU")) {
    const auto *cap =
        std::find(std::begin(levelNames), std::end(levelNames), name);
    if (cap == std::end(levelNames))
      stop(nullptr,
           "FERRY_CPU is '%s'; use 'baseline', 'avx2', 'avx512' or "
           "'avx512-dot'",
           name);
    level = std::min(level, static_cast<int32_t>(cap - levelNames));
  }
  ferry_rt_cpu_level = level;
  ferry_rt_cpu_direct_limit = isProfiling() ? 0 : 2 * nanosecondsPerThread;
  if (long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
    l2Bytes = bytes;
  if (long bytes = sysconf(_SC_LEVEL3_CACHE_SIZE); bytes > 0)
    l3Bytes = bytes;
}
