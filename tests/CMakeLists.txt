find_package(GTest REQUIRED)

# One program for each folder of tests/unit, linked to the layer of the same name.
function(costfence_unit_tests layer)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/${layer}/*.cpp)
  add_executable(${layer}_tests ${sources})
  target_include_directories(${layer}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${layer}_tests PRIVATE COSTFENCE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimizing test bodies doubles their build time and proves nothing more.
  target_compile_options(${layer}_tests PRIVATE -O0)
  target_link_libraries(${layer}_tests PRIVATE costfence_${layer} GTest::gmock GTest::gtest_main)
  add_test(NAME ${layer} COMMAND ${layer}_tests --gtest_brief=1)
endfunction()

costfence_unit_tests(support)
costfence_unit_tests(policy)
costfence_unit_tests(plan)
costfence_unit_tests(audit)
costfence_unit_tests(engines)
target_link_libraries(engines_tests PRIVATE costfence_audit)
add_subdirectory(properties)
costfence_unit_tests(gate)

# Run by tests/clients/test_stress.py.
find_library(ODBC_LIBRARY odbc REQUIRED)
add_executable(stress stress/lifetimes.cpp stress/main.cpp stress/steps.cpp stress/threads.cpp)
target_include_directories(stress PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(stress PRIVATE -O0)
target_link_libraries(stress PRIVATE ${ODBC_LIBRARY} fmt::fmt Threads::Threads)

# Built with the tests, and run by hand.
find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(benchmarks EXCLUDE_FROM_ALL bench/budgets.cpp bench/calls.cpp bench/reading.cpp)
  target_include_directories(benchmarks PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(benchmarks PRIVATE COSTFENCE_LIBRARY="$<TARGET_FILE:costfencea>")
  target_link_libraries(benchmarks PRIVATE
    ${ODBC_LIBRARY} costfence_engines GTest::gtest benchmark::benchmark_main)
endif()
