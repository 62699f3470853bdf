//===- bandwidth.cpp - The GB/s at which all cores read memory ------------===//

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <omp.h>
#include <vector>

int main() {
  constexpr int64_t size = int64_t{1} << 27;
  const std::vector<int64_t> ones(size, 1);
  double best = 0;
  for (int trial = 0; trial < 10; ++trial) {
    double start = omp_get_wtime();
    int64_t count = 0;
#pragma omp parallel for reduction(+ : count)
    for (int64_t i = 0; i < size; ++i)
      count += ones[i];
    best = std::max(best, 8e-9 * count / (omp_get_wtime() - start));
  }
  std::printf("%.1f\n", best);
}
