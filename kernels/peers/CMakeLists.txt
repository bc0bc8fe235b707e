breakeven_library(peers .)
target_link_libraries(breakeven_peers PUBLIC breakeven::kernels PRIVATE ${CMAKE_DL_LIBS})
add_subdirectory(cpu)
add_subdirectory(gpu)
