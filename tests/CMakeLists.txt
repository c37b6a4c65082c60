# Qt Test would define the checkout's path in every test, which no test uses and which defeats ccache.
set_property(TARGET Qt6::Test PROPERTY INTERFACE_COMPILE_DEFINITIONS QT_TESTLIB_LIB)

# One executable for each folder keeps linking cheap; each *_test.cpp in it is one CTest entry.
function(graphstep_tests folder)
  file(GLOB_RECURSE suites CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
  if(NOT suites)
    return()
  endif()
  add_executable(${folder}_tests ${sources} support/main.cpp)
  set_target_properties(${folder}_tests PROPERTIES AUTOMOC ON)
  target_include_directories(${folder}_tests PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${folder}_tests PRIVATE Qt6::Test fmt::fmt ${ARGN})
  # The code under test is optimized; optimizing the tests too would take longer than running them.
  target_compile_options(${folder}_tests PRIVATE -O0)
  # In a batch GCC takes each source for a header, and objects to its use of its own anonymous namespace.
  target_compile_options(${folder}_tests PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  target_precompile_headers(${folder}_tests PRIVATE ${GRAPHSTEP_STANDARD_HEADERS} <QTest>)
  foreach(suite ${suites})
    cmake_path(GET suite STEM name)
    add_test(NAME ${folder}/${name} COMMAND ${folder}_tests ${name})
    set_tests_properties(${folder}/${name} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen
                         TIMEOUT $<IF:$<CONFIG:Sanitize>,1800,300>)
  endforeach()
endfunction()

graphstep_tests(kernels graphstep_kernels)
graphstep_tests(core graphstep_core)
graphstep_tests(passes graphstep_passes)
graphstep_tests(commands graphstep_commands)
graphstep_tests(views graphstep_views Qt6::Svg)
graphstep_tests(app graphstep_app)
graphstep_tests(fuzz graphstep_passes)

# Hiding a feature of the processor from the dynamic loader makes it pick a lower build of the kernels.
if(TARGET graphstep_kernels_v4)
  file(GLOB suites CONFIGURE_DEPENDS kernels/*_test.cpp)
  foreach(suite ${suites})
    cmake_path(GET suite STEM name)
    foreach(feature AVX512F AVX2)
      add_test(NAME kernels/${name}/without_${feature} COMMAND kernels_tests ${name})
      set_tests_properties(kernels/${name}/without_${feature} PROPERTIES TIMEOUT 300
                           ENVIRONMENT GLIBC_TUNABLES=glibc.cpu.hwcaps=-${feature})
    endforeach()
  endforeach()
endif()

set_property(SOURCE fuzz/vocabulary.cpp
             PROPERTY COMPILE_DEFINITIONS GRAPHSTEP_FORMATS="${PROJECT_SOURCE_DIR}/core/formats")
target_sources(fuzz_tests PRIVATE passes/golden_cases.cpp)
if(CMAKE_CXX_FLAGS_SANITIZE MATCHES fuzzer)
  get_target_property(sources fuzz_tests SOURCES)
  list(FILTER sources EXCLUDE REGEX "_test.cpp$|support/")
  add_executable(graphstep_fuzz EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(graphstep_fuzz PRIVATE graphstep_passes Qt6::Core)
  target_link_options(graphstep_fuzz PRIVATE -fsanitize=fuzzer)
endif()

set_property(SOURCE passes/classic_planner_test.cpp commands/simplify_command_test.cpp
                    app/window/simplifying_test.cpp app/window/converting_test.cpp commands/convert_command_test.cpp
                    commands/accuracy_command_test.cpp
             PROPERTY COMPILE_DEFINITIONS GRAPHSTEP_EXAMPLES="${PROJECT_SOURCE_DIR}/resources/examples")
set_property(SOURCE core/include_direction_test.cpp commands/manual_test.cpp
             PROPERTY COMPILE_DEFINITIONS GRAPHSTEP_SOURCES="${PROJECT_SOURCE_DIR}")
set_property(SOURCE passes/golden_test.cpp fuzz/bundles.cpp
             PROPERTY COMPILE_DEFINITIONS GRAPHSTEP_GOLDEN="${CMAKE_CURRENT_SOURCE_DIR}/golden")
set_property(SOURCE passes/stored_files_test.cpp app/window/stored_state_test.cpp
                    app/window/scale_editing_test.cpp core/formats/quantization_migration_test.cpp
             PROPERTY COMPILE_DEFINITIONS GRAPHSTEP_STORED="${CMAKE_CURRENT_SOURCE_DIR}/stored")

# The manual's C++ examples are tested as they stand there. This takes the blocks of a page that start with `opening`.
function(graphstep_examples target page opening)
  set(manual ${PROJECT_SOURCE_DIR}/docs/${page}.md)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
  file(READ ${manual} rest)
  set(examples "")
  while(rest MATCHES "```cpp\n(${opening}.*)")
    set(rest "${CMAKE_MATCH_1}")
    string(FIND "${rest}" "\n```" length)
    string(SUBSTRING "${rest}" 0 ${length} example)
    string(APPEND examples "${example}\n")
  endwhile()
  file(CONFIGURE OUTPUT ${page}_examples.inc CONTENT "@examples@" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

graphstep_examples(passes_tests library "")
graphstep_examples(app_tests extending "#include")

add_subdirectory(install)

# The system's Python comes first, since that is the one for which ./dev installs NumPy.
find_program(GRAPHSTEP_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME python/package COMMAND ${GRAPHSTEP_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/python/test_package.py)
set_tests_properties(python/package PROPERTIES TIMEOUT 300 ENVIRONMENT
                     "PYTHONPATH=${PROJECT_SOURCE_DIR}/python;GRAPHSTEP=$<TARGET_FILE:graphstep>")

add_executable(canvas_bench EXCLUDE_FROM_ALL bench/canvas_bench.cpp)
target_link_libraries(canvas_bench PRIVATE graphstep_views)
