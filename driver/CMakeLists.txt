# One static library for each folder. A folder uses only those declared before it.
function(costfence_layer name)
  cmake_parse_arguments(LAYER "" "" "USES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/exports\\.cpp$|/net/module/")
  add_library(costfence_${name} STATIC ${sources})
  target_include_directories(costfence_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(costfence_${name} PUBLIC ${LAYER_USES})
endfunction()

costfence_layer(support USES fmt::fmt Threads::Threads)
target_include_directories(costfence_support SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
# Header-only, so that a host's own spdlog and ours never share a logger registry.
target_link_libraries(costfence_support PRIVATE spdlog::spdlog_header_only)
costfence_layer(policy USES costfence_support yaml-cpp)
costfence_layer(plan USES costfence_support)
costfence_layer(sql USES costfence_support)
costfence_layer(target USES costfence_sql ${ODBCINST_LIBRARY} ${CMAKE_DL_LIBS})
# Where unixODBC looks for a driver that odbcinst.ini names without a folder.
get_filename_component(system_library_dir ${ODBCINST_LIBRARY} DIRECTORY)
target_compile_definitions(costfence_target
                           PRIVATE COSTFENCE_SYSTEM_DRIVER_DIR="${system_library_dir}/odbc")
costfence_layer(audit USES costfence_plan costfence_sql nlohmann_json::nlohmann_json)
costfence_layer(net USES costfence_support ${CMAKE_DL_LIBS})
file(RELATIVE_PATH libraries_from_program ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_LIBDIR}/odbc)
target_compile_definitions(costfence_net
                           PRIVATE COSTFENCE_LIBRARIES_FROM_PROGRAM="${libraries_from_program}")
add_subdirectory(net/module)
add_dependencies(costfence_net costfence-net)
costfence_layer(ledger USES costfence_net costfence_policy nlohmann_json::nlohmann_json
                SQLite::SQLite3)
costfence_layer(engines USES costfence_net nlohmann_json::nlohmann_json
                costfence_target costfence_plan costfence_policy pugixml::pugixml)
costfence_layer(gate USES costfence_engines costfence_audit costfence_ledger)
costfence_layer(odbc USES costfence_gate)

# A thin library that exports the same forms of the text functions as its targets do.
function(costfence_driver name widths)
  add_library(${name} MODULE odbc/exports.cpp)
  target_compile_definitions(${name} PRIVATE COSTFENCE_WIDTHS=${widths} ${ARGN})
  target_link_libraries(${name} PRIVATE costfence_odbc)
  # -Bsymbolic keeps our own symbols from binding to the manager's. With nodelete, the code of our
  # threads stays mapped when the manager unloads the driver.
  set(map ${CMAKE_CURRENT_SOURCE_DIR}/odbc/exports.map)
  target_link_options(${name} PRIVATE LINKER:--version-script=${map} LINKER:-Bsymbolic
                      LINKER:-z,nodelete LINKER:--as-needed)
  set_target_properties(${name} PROPERTIES LINK_DEPENDS ${map}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/odbc)
  install(TARGETS ${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/odbc)
endfunction()

costfence_driver(costfence both COSTFENCE_ANSI COSTFENCE_WIDE)
costfence_driver(costfencea ansi COSTFENCE_ANSI)
costfence_driver(costfencew wide COSTFENCE_WIDE)
