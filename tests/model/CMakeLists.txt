find_package(benchmark REQUIRED)

breakeven_test(model breakeven::report breakeven::kernels)
file(ARCHIVE_EXTRACT INPUT ${CMAKE_CURRENT_SOURCE_DIR}/format_2/whole_runs.tar.xz DESTINATION frozen)
file(ARCHIVE_EXTRACT INPUT ${CMAKE_CURRENT_SOURCE_DIR}/format_3/whole_run.tar.xz DESTINATION frozen)
target_compile_definitions(test_model PRIVATE BREAKEVEN_C_COMPILER="${CMAKE_C_COMPILER}"
                                              BREAKEVEN_FROZEN_RUNS="${CMAKE_CURRENT_BINARY_DIR}/frozen"
                                              BREAKEVEN_CXX_COMPILER="${CMAKE_CXX_COMPILER}")
if(TARGET breakeven)
  add_dependencies(test_model breakeven)
endif()

# How fast the model fits and answers. It is a benchmark, so no test runs it.
add_executable(model_speed speed/main.cpp machines.cpp)
breakeven_defaults(model_speed)
target_link_libraries(model_speed PRIVATE breakeven::model benchmark::benchmark fmt::fmt)
