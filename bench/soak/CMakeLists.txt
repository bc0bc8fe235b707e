breakeven_library(soak .)
target_link_libraries(breakeven_soak PUBLIC breakeven::peers PRIVATE breakeven::supervise Threads::Threads)
