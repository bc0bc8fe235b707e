breakeven_test(plan breakeven::plan)
if(TARGET faulty_driver)
  add_dependencies(test_plan faulty_driver)
endif()
