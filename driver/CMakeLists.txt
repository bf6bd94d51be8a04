# One static library for each folder. A folder uses only those declared before it.
function(costfence_layer name)
  cmake_parse_arguments(LAYER "" "" "USES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/exports\\.cpp$")
  add_library(costfence_${name} STATIC ${sources})
  target_include_directories(costfence_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(costfence_${name} PUBLIC ${LAYER_USES})
endfunction()

costfence_layer(support USES fmt::fmt Threads::Threads)
target_include_directories(costfence_support SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
# Header-only, so that a host's own spdlog and ours never share a logger registry.
target_link_libraries(costfence_support PRIVATE spdlog::spdlog_header_only)
costfence_layer(policy USES costfence_support yaml-cpp)
costfence_layer(plan USES costfence_support)
