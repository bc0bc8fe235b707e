find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(nlohmann_json REQUIRED)

breakeven_library(test_support support)
target_link_libraries(breakeven_test_support PUBLIC GTest::gmock GTest::gmock_main rapidcheck
                                                    fmt::fmt nlohmann_json::nlohmann_json)
target_include_directories(breakeven_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_options(breakeven_test_support INTERFACE LINKER:-u,breakeven_seeded)
# Tests only call the code under test, and compile three times as fast without optimisation.
target_compile_options(breakeven_test_support PUBLIC -O0 -U_FORTIFY_SOURCE)

# The program test_<name>, of the current folder's files, linked to the given libraries.
function(breakeven_test name)
  breakeven_sources(sources .)
  add_executable(test_${name} ${sources})
  breakeven_defaults(test_${name})
  target_link_libraries(test_${name} PRIVATE breakeven::test_support ${ARGN})
  add_test(NAME ${name} COMMAND test_${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 900
                                          ENVIRONMENT BREAKEVEN_SOURCE_DIR=${PROJECT_SOURCE_DIR})
endfunction()

file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area ${areas})
  cmake_path(GET area PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
