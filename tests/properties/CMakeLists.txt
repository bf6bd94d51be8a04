add_library(properties STATIC postgresql.cpp properties.cpp)
target_include_directories(properties PUBLIC ..)
target_link_libraries(properties PUBLIC costfence_engines)

add_executable(property_tests seeded_test.cpp)
target_compile_definitions(property_tests PRIVATE COSTFENCE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(property_tests PRIVATE properties GTest::gtest_main)
add_test(NAME properties COMMAND property_tests --gtest_brief=1)

# These link only with clang's libFuzzer: see scripts/fuzz.
foreach(property lexer inlining connection_string plan_reader postgresql)
  add_executable(fuzz_${property} EXCLUDE_FROM_ALL fuzzer.cpp)
  target_compile_definitions(fuzz_${property} PRIVATE PROPERTY=${property})
  target_link_libraries(fuzz_${property} PRIVATE properties)
  target_link_options(fuzz_${property} PRIVATE -fsanitize=fuzzer)
endforeach()
