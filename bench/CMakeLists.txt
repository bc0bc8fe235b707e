find_package(benchmark REQUIRED)
find_package(nlohmann_json REQUIRED)

# Which cases to measure, and which of them fit in memory together.
breakeven_library(suite suite)
target_link_libraries(breakeven_suite PUBLIC breakeven::kernels breakeven::workloads)

# Watching over a child process that calls the drivers.
breakeven_library(supervise supervise)
target_link_libraries(breakeven_supervise PUBLIC breakeven::suite breakeven::process
                                          PRIVATE nlohmann_json::nlohmann_json)

# What `breakeven run`, `breakeven time-kernel` and `breakeven ratios` measure.
breakeven_library(schedule schedule user)
target_link_libraries(breakeven_schedule PUBLIC breakeven::supervise breakeven::model breakeven::user)
breakeven_library(ratios ratios)
target_link_libraries(breakeven_ratios PUBLIC breakeven::suite breakeven::model)

# All of bench but its catalog, so that the tests can give it faulty paths.
breakeven_library(timing timing)
target_link_libraries(breakeven_timing PUBLIC breakeven::supervise breakeven::user
                                       PRIVATE breakeven::model benchmark::benchmark
                                               nlohmann_json::nlohmann_json)

add_executable(bench main.cpp)
breakeven_defaults(bench)
target_link_libraries(bench PRIVATE breakeven::timing breakeven::peers)

add_subdirectory(soak)
