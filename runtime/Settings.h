//===- Settings.h - The FERRY_* environment variables -----------*- C++ -*-===//

#ifndef FERRY_RUNTIME_SETTINGS_H
#define FERRY_RUNTIME_SETTINGS_H

namespace ferry::rt {

/// The value of an environment variable, or null if it is unset or empty.
const char *getSetting(const char *name);

/// Checks the settings and starts the profile. Each back end's runtime calls
/// this when it is loaded; calls after the first do nothing.
void initialize();

} // namespace ferry::rt

#endif // FERRY_RUNTIME_SETTINGS_H
