# What find_package(graphstep) reads. It defines graphstep::core and graphstep::passes.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(PkgConfig)

pkg_check_modules(libzip QUIET IMPORTED_TARGET libzip zlib)
if(NOT libzip_FOUND)
  set(graphstep_FOUND FALSE)
  set(graphstep_NOT_FOUND_MESSAGE "graphstep needs libzip and zlib, which pkg-config does not find.")
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/graphstep-targets.cmake)
