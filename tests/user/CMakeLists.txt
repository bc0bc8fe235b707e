if(NOT TARGET bench)
  return()
endif()

breakeven_test(user breakeven::schedule breakeven::report)
add_dependencies(test_user bench breakeven)
