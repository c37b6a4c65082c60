# A Debian package for each component of install.cmake.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The graphstep authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "debugger for neural-network graphs")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
    WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME graphstep)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "Opens a model, steps forward and back through shape inference and layout
conversion with a reason for each step, runs it, shows its tensors and exports
the result. It has a window and a command line.")
# dpkg-shlibdeps finds the libraries, whose packages also hold Qt's SVG plugins and Graphviz's dot plugin.
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS "qt6-qpa-plugins, qt6-wayland, fonts-inter, fonts-dejavu-core")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS "shared-mime-info, hicolor-icon-theme")

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libgraphstep-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The headers, static libraries and CMake package with which a C++ program
reads, builds, analyses, runs and writes graphs as graphstep does.")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS "graphstep (= ${PROJECT_VERSION}), libfmt-dev, libzip-dev, zlib1g-dev, pkg-config")

include(CPack)
