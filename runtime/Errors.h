//===- Errors.h - Stopping the program with a reason ------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_ERRORS_H
#define FERRY_RUNTIME_ERRORS_H

#include <cstring>

namespace ferry::rt {

/// The second string of a site; see ferry_rt.h.
inline const char *operationOf(const char *site) {
  return site + std::strlen(site) + 1;
}

/// Prints the message, after `site` if there is one, and exits with status 1.
[[noreturn, gnu::format(printf, 2, 3)]] void stop(const char *site,
                                                  const char *format, ...);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_ERRORS_H
