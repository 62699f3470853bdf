add_executable(ferry-runtime-tests EXCLUDE_FROM_ALL Runtime/RuntimeTests.cpp)
target_link_libraries(ferry-runtime-tests PRIVATE FerryRuntimeOptions ferry_rt)
ferry_add_lit_suite(core ferry ferry-opt ferry-runtime-tests)
