set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# The kernels lie beside the programs, as they do once installed, so one search path serves both. CMake would pad a
# path that it has to rewrite with an empty entry, which loads libraries from the current folder.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_INSTALL_RPATH $ORIGIN)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF)  # moc reads only headers, so it need not wait for libraries.

# Designated initializers leave out the members that keep their defaults, and axes are ints that index vectors.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare -fno-semantic-interposition)

# Qt 6.4's moc cannot parse GCC's <concepts>, so it is told that it has read it already.
set(CMAKE_AUTOMOC_MOC_OPTIONS -D_GLIBCXX_CONCEPTS)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Relative paths let checkouts share a cache; the sloppiness is what ccache needs for precompiled headers.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()

add_link_options(-pthread)  # A library of its own before glibc 2.34.

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

set(GRAPHSTEP_STANDARD_HEADERS <algorithm> <filesystem> <functional> <map> <memory> <optional> <span> <stop_token>
    <string> <unordered_map> <variant> <vector> <fmt/format.h>)

# Every source and header under the current folder, less those whose relative path matches EXCEPT.
function(graphstep_sources result)
  cmake_parse_arguments(ARG "" "EXCEPT" "" ${ARGN})
  file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.h)
  if(ARG_EXCEPT)
    list(FILTER found EXCLUDE REGEX ${ARG_EXCEPT})
  endif()
  set(${result} ${found} PARENT_SCOPE)
endfunction()
