find_package(CLI11 REQUIRED)
find_package(simdjson REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(costfence_cli ${sources})
target_include_directories(costfence_cli PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(costfence_cli PRIVATE COSTFENCE_VERSION="${PROJECT_VERSION}")
target_link_libraries(costfence_cli PRIVATE costfence_odbc CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_libraries(costfence_cli PRIVATE simdjson::simdjson yaml-cpp)
include(report/page.cmake)
embed_report_page(costfence_cli)
# Optimizing CLI11 triples its build time, to read a dozen arguments.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_target_properties(costfence_cli PROPERTIES OUTPUT_NAME costfence
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/odbc)
set_source_files_properties(install/places.cpp PROPERTIES
                            COMPILE_DEFINITIONS COSTFENCE_LIBRARIES_FROM_COMMAND="${libraries}")
install(TARGETS costfence_cli RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
