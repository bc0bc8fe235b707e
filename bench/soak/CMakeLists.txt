breakeven_library(soak .)
target_link_libraries(breakeven_soak PUBLIC breakeven::peers
                      PRIVATE breakeven::process nlohmann_json::nlohmann_json Threads::Threads)
