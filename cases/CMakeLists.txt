breakeven_library(cases .)
target_link_libraries(breakeven_cases PUBLIC breakeven::support)
