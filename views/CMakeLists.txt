add_subdirectory(placement/helper)

graphstep_sources(sources EXCEPT "^placement/helper/")
add_library(graphstep_views STATIC ${sources})
set_target_properties(graphstep_views PROPERTIES AUTOMOC ON)
target_link_libraries(graphstep_views PUBLIC graphstep_passes Qt6::Widgets PRIVATE Qt6::Svg)
target_precompile_headers(graphstep_views PRIVATE ${GRAPHSTEP_STANDARD_HEADERS} <QAbstractItemModel> <QAction>
                          <QApplication> <QBoxLayout> <QKeyEvent> <QLabel> <QPainter> <QPainterPath> <QTimer> <QWidget>)
add_dependencies(graphstep_views graphstep-place)
