add_library(ferry_rt STATIC)
ferry_add_runtime_part(FerryRuntimeCore
  BFloat16.cpp
  Errors.cpp
  Profile.cpp
  Scratch.cpp
  Settings.cpp
  Threads.cpp)
