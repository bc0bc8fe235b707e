# What the programs need and the libraries do not: a command line, and child processes.
find_package(CLI11 REQUIRED)
breakeven_library(process .)
target_link_libraries(breakeven_process PUBLIC breakeven::support PRIVATE CLI11::CLI11)
