if(NOT TARGET bench)
  return()
endif()

breakeven_test(sources)
add_dependencies(test_sources breakeven)
