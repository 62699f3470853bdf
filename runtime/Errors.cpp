//===- Errors.cpp - Stopping the program with a reason --------------------===//

#include "Errors.h"
#include "ferry_rt.h"

#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

using namespace ferry::rt;

void ferry::rt::stop(const char *site, const char *format, ...) {
  // Never unlocked: of several failing threads, only one may reach `exit`.
  flockfile(stderr);
  if (site)
    std::fprintf(stderr, "%s: error in %s: ", site, operationOf(site));
  else
    std::fputs("ferry: error: ", stderr);
  va_list arguments;
  va_start(arguments, format);
  std::vfprintf(stderr, format, arguments);
  va_end(arguments);
  std::fputc('\n', stderr);
  // Unlike `abort`, this flushes the program's open Fortran units.
  std::exit(EXIT_FAILURE);
}

void ferry_rt_stop_mismatch(const char *site, const char *what, int64_t found,
                            int64_t expected) {
  stop(site, "shapes do not conform: %s is %" PRId64 " but must be %" PRId64,
       what, found, expected);
}

void ferry_rt_stop_bad_dim(const char *site, int64_t dim, int64_t rank) {
  stop(site, "dim is %" PRId64 " but must be between 1 and %" PRId64, dim,
       rank);
}
