//===- peak.cpp - The processor's double-precision GFLOP/s ----------------===//

#include <algorithm>
#include <cstdio>
#include <omp.h>

#if defined(__AVX512F__)
constexpr int lanes = 8;
#elif defined(__AVX__)
constexpr int lanes = 4;
#else
constexpr int lanes = 2;
#endif
using Vector = double __attribute__((ext_vector_type(lanes)));

/// Enough independent chains to hide the latency of a multiply-add.
constexpr int chains = 12;
constexpr int steps = 10'000'000;

static volatile double opaque = 0.5;

static double multiplyAndAdd() {
  Vector factor = opaque, sums[chains];
  for (Vector &sum : sums)
    sum = opaque;
  for (int step = 0; step < steps; ++step)
#pragma unroll
    for (Vector &sum : sums)
      sum = sum * factor + factor;
  Vector total = 0;
  for (const Vector &sum : sums)
    total += sum;
  double result = 0;
  for (int lane = 0; lane < lanes; ++lane)
    result += total[lane];
  return result;
}

int main() {
  double best = 0;
  for (int trial = 0; trial < 20; ++trial) {
    double start = omp_get_wtime(), total = 0;
#pragma omp parallel reduction(+ : total)
    total += multiplyAndAdd();
    // Each lane of each chain converges to 1.
    best = std::max(best, 2 * total * steps / (omp_get_wtime() - start) / 1e9);
  }
  std::printf("%.1f\n", best);
}
