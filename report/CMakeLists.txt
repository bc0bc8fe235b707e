find_package(nlohmann_json REQUIRED)

breakeven_library(report .)
target_link_libraries(breakeven_report PUBLIC breakeven::model PRIVATE nlohmann_json::nlohmann_json)
