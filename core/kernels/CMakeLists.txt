find_package(Eigen3 REQUIRED NO_MODULE)
find_package(TBB REQUIRED)

graphstep_sources(sources)

function(graphstep_kernel_library target)
  add_library(${target} SHARED ${sources})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME graphstep_kernels)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:TBB::tbb>)
  # Optimized in debug builds too: nobody can wait for a network at -O0.
  target_compile_options(${target} PRIVATE "$<$<NOT:$<CONFIG:Sanitize>>:-O2;-g0;-U_GLIBCXX_ASSERTIONS>"
                         $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic> -fno-math-errno -fno-trapping-math ${ARGN})
  target_compile_definitions(${target} PRIVATE NDEBUG EIGEN_DONT_PARALLELIZE)
  # Only the kernels are exported, so that no inline function built for AVX stands in for the program's own.
  target_link_options(${target} PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endfunction()

graphstep_kernel_library(graphstep_kernels)

# The dynamic loader prefers the folder of the highest level that the processor has, which is the whole start-up choice.
option(GRAPHSTEP_TUNED_KERNELS "Also build the kernels for AVX2 and for AVX-512" ON)
if(GRAPHSTEP_TUNED_KERNELS AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  foreach(level v3 v4)
    graphstep_kernel_library(graphstep_kernels_${level} -march=x86-64-${level})
    set_target_properties(graphstep_kernels_${level} PROPERTIES
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/glibc-hwcaps/x86-64-${level})
    add_dependencies(graphstep_kernels graphstep_kernels_${level})
  endforeach()
  # GCC 12 warns of the values that its own AVX-512 header leaves undefined. The other two builds keep these warnings.
  target_compile_options(graphstep_kernels_v4 PRIVATE
                         "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
endif()
