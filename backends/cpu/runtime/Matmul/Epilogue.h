//===- Epilogue.h - Generated code on blocks of a product -------*- C++ -*-===//

#ifndef FERRY_CPU_RUNTIME_MATMUL_EPILOGUE_H
#define FERRY_CPU_RUNTIME_MATMUL_EPILOGUE_H

#include "ferry_rt_cpu.h"

namespace ferry::rt::cpu {

/// The epilogue, if any, of the part of a product from `row` and `column` on.
struct Epilogue {
  const FerryCpuEpilogue *code = nullptr;
  int64_t row = 0, column = 0;

  /// Runs it on the m x n block at (i, j) of that part.
  void apply(const char *sums, int64_t sumsColumn, int64_t i, int64_t m,
             int64_t j, int64_t n) const;
};

} // namespace ferry::rt::cpu

#endif // FERRY_CPU_RUNTIME_MATMUL_EPILOGUE_H
