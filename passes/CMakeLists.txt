find_package(Boost REQUIRED CONFIG)

graphstep_sources(sources)
add_library(graphstep_passes STATIC ${sources})
target_link_libraries(graphstep_passes PUBLIC graphstep_core PRIVATE $<BUILD_INTERFACE:Boost::headers>)
target_precompile_headers(graphstep_passes PRIVATE ${GRAPHSTEP_STANDARD_HEADERS})
