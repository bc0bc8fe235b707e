if(NOT TARGET bench)
  return()
endif()

add_executable(faulty_bench faulty/main.cpp)
breakeven_defaults(faulty_bench)
target_link_libraries(faulty_bench PRIVATE breakeven::timing)

breakeven_test(bench breakeven::schedule breakeven::peers)
add_dependencies(test_bench bench breakeven faulty_bench)
