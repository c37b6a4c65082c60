find_package(nlohmann_json REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flexbuffers.h REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip zlib)

add_subdirectory(kernels)

graphstep_sources(sources EXCEPT "^kernels/")
add_library(graphstep_core STATIC ${sources})
target_include_directories(graphstep_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_include_directories(graphstep_core SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR} ${FLATBUFFERS_INCLUDE_DIR})
target_link_libraries(graphstep_core PUBLIC graphstep_kernels fmt::fmt
                      PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> PkgConfig::libzip)
target_precompile_headers(graphstep_core PRIVATE ${GRAPHSTEP_STANDARD_HEADERS})
