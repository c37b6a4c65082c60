find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB command_sources CONFIGURE_DEPENDS commands/*.cpp commands/*.h)
add_library(graphstep_commands STATIC ${command_sources})
target_link_libraries(graphstep_commands PUBLIC graphstep_passes PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_precompile_headers(graphstep_commands PRIVATE ${GRAPHSTEP_STANDARD_HEADERS})
set_property(SOURCE commands/arguments.cpp PROPERTY COMPILE_DEFINITIONS GRAPHSTEP_VERSION="${PROJECT_VERSION}")

# Loading Qt's libraries takes longer than most subcommands do, so `graphstep` links none of them and hands whatever
# draws to `graphstep-window`.
add_executable(graphstep main.cpp)
target_link_libraries(graphstep PRIVATE graphstep_commands)
target_precompile_headers(graphstep PRIVATE ${GRAPHSTEP_STANDARD_HEADERS})

add_subdirectory(reference)

graphstep_sources(sources EXCEPT "^commands/|^reference/|^main.cpp|^window_main.cpp")
add_library(graphstep_app STATIC ${sources})
set_target_properties(graphstep_app PROPERTIES AUTOMOC ON)
set_property(SOURCE window/menus.cpp PROPERTY COMPILE_DEFINITIONS GRAPHSTEP_VERSION="${PROJECT_VERSION}")
set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB bundled CONFIGURE_DEPENDS ${resources}/*.qss ${resources}/icons/* ${resources}/examples/*)
list(FILTER bundled EXCLUDE REGEX "\\.py$")
qt_add_resources(graphstep_app bundled PREFIX / BASE ${resources} FILES ${bundled})
file(GLOB manual CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
qt_add_resources(graphstep_app manual PREFIX /manual BASE ${PROJECT_SOURCE_DIR} FILES ${manual})
target_link_libraries(graphstep_app PUBLIC graphstep_views graphstep_commands)
target_precompile_headers(graphstep_app PRIVATE ${GRAPHSTEP_STANDARD_HEADERS} <QAction> <QApplication> <QBoxLayout>
                          <QLabel> <QMainWindow>)

add_executable(graphstep_window window_main.cpp)
set_target_properties(graphstep_window PROPERTIES OUTPUT_NAME graphstep-window)
target_link_libraries(graphstep_window PRIVATE graphstep_app)
target_precompile_headers(graphstep_window PRIVATE ${GRAPHSTEP_STANDARD_HEADERS})
add_dependencies(graphstep graphstep_window)
