cmake_minimum_required(VERSION 3.25)
project(graphstep VERSION 0.1.0 LANGUAGES CXX)

include(cmake/toolchain.cmake)

find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  list(APPEND GRAPHSTEP_STANDARD_HEADERS <fmt/ranges.h>)  # Where fmt::join moved.
endif()
find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Svg Test)
find_package(PkgConfig REQUIRED)

add_subdirectory(core)
add_subdirectory(passes)
add_subdirectory(views)
add_subdirectory(app)

include(cmake/install.cmake)
include(cmake/package.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
