add_library(ferry_rt STATIC)
ferry_add_runtime_part(FerryRuntimeCore
  BFloat16.cpp
  Errors.cpp
  Neighbours.cpp
  Overlap.cpp
  Profile.cpp
  Scratch.cpp
  Settings.cpp
  Threads.cpp)
