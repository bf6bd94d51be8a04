find_package(CLI11 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(costfence_cli ${sources})
target_include_directories(costfence_cli PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(costfence_cli PRIVATE COSTFENCE_VERSION="${PROJECT_VERSION}")
target_link_libraries(costfence_cli PRIVATE costfence_odbc CLI11::CLI11 nlohmann_json::nlohmann_json)
# Optimizing CLI11 triples its build time, to read a dozen arguments.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_target_properties(costfence_cli PROPERTIES OUTPUT_NAME costfence
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS costfence_cli RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
