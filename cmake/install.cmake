# A wheel holds the programs alone, inside the Python package.
if(SKBUILD)
  install(TARGETS graphstep graphstep_window graphstep-place graphstep_kernels DESTINATION graphstep/programs
          COMPONENT wheel)
  foreach(level v3 v4)
    if(TARGET graphstep_kernels_${level})
      install(TARGETS graphstep_kernels_${level} DESTINATION graphstep/programs/glibc-hwcaps/x86-64-${level}
              COMPONENT wheel)
    endif()
  endforeach()
  return()
endif()

# Two components: `program`, and `library` for other projects to build on.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
set(data ${CMAKE_INSTALL_DATADIR})

# The three programs find each other and the kernels in their own folder, so only a link to the first is on the path.
set(private ${CMAKE_INSTALL_LIBDIR}/graphstep)
install(TARGETS graphstep graphstep_window graphstep-place DESTINATION ${private})
install(TARGETS graphstep_kernels EXPORT graphstep DESTINATION ${private})
foreach(level v3 v4)
  if(TARGET graphstep_kernels_${level})
    install(TARGETS graphstep_kernels_${level} DESTINATION ${private}/glibc-hwcaps/x86-64-${level})
  endif()
endforeach()
file(RELATIVE_PATH program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/graphstep/graphstep)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/install)
file(CREATE_LINK ${program} ${PROJECT_BINARY_DIR}/install/graphstep SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/install/graphstep TYPE BIN)

install(FILES resources/desktop/graphstep.desktop DESTINATION ${data}/applications)
install(FILES resources/desktop/graphstep.xml DESTINATION ${data}/mime/packages)
install(FILES resources/icons/graphstep.svg DESTINATION ${data}/icons/hicolor/scalable/apps)
install(DIRECTORY resources/examples DESTINATION ${data}/graphstep PATTERN *.py EXCLUDE)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

set(reference ${PROJECT_BINARY_DIR}/app/reference)
install(FILES ${reference}/graphstep.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${reference}/graphstep.bash DESTINATION ${data}/bash-completion/completions RENAME graphstep)
install(FILES ${reference}/_graphstep DESTINATION ${data}/zsh/vendor-completions)
install(FILES ${reference}/graphstep.fish DESTINATION ${data}/fish/vendor_completions.d)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/graphstep)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/graphstep)
foreach(name kernels core passes)
  set_target_properties(graphstep_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
target_compile_features(graphstep_core INTERFACE cxx_std_20)
install(TARGETS graphstep_core graphstep_passes EXPORT graphstep INCLUDES DESTINATION ${headers})
install(DIRECTORY core passes DESTINATION ${headers} FILES_MATCHING PATTERN *.h)
install(EXPORT graphstep NAMESPACE graphstep:: FILE graphstep-targets.cmake DESTINATION ${package})
write_basic_package_version_file(install/graphstep-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/graphstep-config.cmake ${PROJECT_BINARY_DIR}/install/graphstep-config-version.cmake
        DESTINATION ${package})
install(FILES LICENSE DESTINATION ${data}/doc/libgraphstep-dev RENAME copyright)
