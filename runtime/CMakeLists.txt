add_library(ferry_rt STATIC)
ferry_add_runtime_part(FerryRuntimeCore
  BFloat16.cpp
  Errors.cpp
  Memory.cpp
  Neighbours.cpp
  Overlap.cpp
  Profile.cpp
  Settings.cpp
  Threads.cpp)
