pkg_check_modules(graphviz REQUIRED IMPORTED_TARGET libgvc libcgraph)
# Linked directly, since finding plugins at run time loads Pango and Cairo too.
find_library(GRAPHVIZ_DOT_PLUGIN gvplugin_dot_layout HINTS ${graphviz_LIBRARY_DIRS} ${graphviz_libgvc_LIBDIR}
             PATH_SUFFIXES graphviz REQUIRED)

add_executable(graphstep-place main.cpp)
target_link_libraries(graphstep-place PRIVATE PkgConfig::graphviz ${GRAPHVIZ_DOT_PLUGIN})
