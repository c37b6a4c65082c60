# The consumer needs this build's compiler and flags, such as a sanitizer's, but no optimization.
string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
set(flags -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
    "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}} -O0")
foreach(part program library)
  add_test(NAME install/${part} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${part} ${CMAKE_COMMAND}
                                        ${PROJECT_BINARY_DIR} ${flags} -Dfmt_DIR=${fmt_DIR})
  set_tests_properties(install/${part} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen TIMEOUT 300)
endforeach()
