//===- Settings.cpp - The FERRY_* environment variables -------------------===//

#include "Settings.h"
#include "Errors.h"
#include "Profile.h"

#include <cstdlib>
#include <string_view>
#include <utility>

using namespace std::string_view_literals;

const char *ferry::rt::getSetting(const char *name) {
  const char *value = std::getenv(name);
  return value && *value ? value : nullptr;
}

void ferry::rt::initialize() {
  static bool initialized = false;
  if (std::exchange(initialized, true))
    return;

  const char *device = getSetting("FERRY_DEVICE");
  if (device && device != "auto"sv && device != "cpu"sv)
    stop(nullptr,
         "FERRY_DEVICE is '%s', but this program has no such device; use "
         "'auto' or 'cpu'",
         device);

  const char *profile = getSetting("FERRY_PROFILE");
  if (profile && profile != "0"sv)
    startProfile(profile == "1"sv ? nullptr : profile);
}
