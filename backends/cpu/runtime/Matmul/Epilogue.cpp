//===- Epilogue.cpp - Generated code on blocks of a product ---------------===//

#include "Epilogue.h"
#include "Frame.h"

#include <algorithm>
#include <alloca.h>

void ferry::rt::cpu::Epilogue::apply(const char *sums, int64_t sumsColumn,
                                     int64_t i, int64_t m, int64_t j,
                                     int64_t n) const {
  Layout layout{*code->kernel};
  auto *box = static_cast<int64_t *>(
      alloca(code->kernel->frameWords * sizeof(int64_t)));
  std::copy_n(code->frame, code->kernel->frameWords, box);
  auto select = [&](int loop, int64_t begin, int64_t extent) {
    box[Layout::extent(loop)] = extent;
    box[layout.origin(loop)] = begin;
    for (int view = 0; view < layout.firstPartial(); ++view)
      box[layout.view(view)] += begin * box[layout.view(view) + 1 + loop];
  };
  select(int(code->rowLoop), row + i, m);
  select(int(code->columnLoop), column + j, n);
  int64_t *partial = box + layout.view(layout.firstPartial());
  partial[0] = reinterpret_cast<intptr_t>(sums);
  partial[1 + code->columnLoop] = sumsColumn;
  code->task(box);
}
