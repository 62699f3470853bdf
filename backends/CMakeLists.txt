# A folder is a back end. It builds the library FerryBackend_<folder>, which
# defines `ferry::<folder>::getBackend()`.
file(GLOB lists RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
     */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH name)
  add_subdirectory(${name})
  list(APPEND libraries FerryBackend_${name})
  string(APPEND declarations "namespace ${name} { Backend getBackend(); }\n")
  string(APPEND calls "${name}::getBackend(), ")
endforeach()

configure_file(Backends.cpp.in Backends.cpp @ONLY)
ferry_add_library(FerryBackends ${CMAKE_CURRENT_BINARY_DIR}/Backends.cpp
  LINK ${libraries})
