if(TARGET breakeven_report)
  breakeven_test(report breakeven::report)
  add_dependencies(test_report breakeven)
endif()
