find_package(nlohmann_json REQUIRED)

breakeven_library(input .)
target_link_libraries(breakeven_input PUBLIC breakeven::support
                      PRIVATE ICU::uc $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
