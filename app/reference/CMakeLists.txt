# The man page and the completions are written from the parser's own flags, so they cannot fall behind.
add_executable(graphstep-reference main.cpp)
set_target_properties(graphstep-reference PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                                                     INSTALL_RPATH ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
target_compile_definitions(graphstep-reference PRIVATE GRAPHSTEP_VERSION="${PROJECT_VERSION}")
target_compile_options(graphstep-reference PRIVATE -O0)
target_precompile_headers(graphstep-reference PRIVATE ${GRAPHSTEP_STANDARD_HEADERS})
target_link_libraries(graphstep-reference PRIVATE graphstep_commands)

set(written graphstep.1.gz graphstep.bash _graphstep graphstep.fish)
add_custom_command(OUTPUT ${written} COMMAND graphstep-reference . COMMAND gzip -9nf graphstep.1
                   DEPENDS graphstep-reference)
add_custom_target(graphstep_reference ALL DEPENDS ${written})
