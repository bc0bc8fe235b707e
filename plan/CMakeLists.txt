breakeven_library(plan .)
target_link_libraries(breakeven_plan PUBLIC breakeven::kernels breakeven::model)

if(BREAKEVEN_PROGRAMS)
  add_executable(plan_cost cost/main.cpp)
  breakeven_defaults(plan_cost)
  target_link_libraries(plan_cost PRIVATE breakeven::plan breakeven::process fmt::fmt)
endif()
