find_package(nlohmann_json REQUIRED)

breakeven_library(report . plots)
target_link_libraries(breakeven_report PUBLIC breakeven::model breakeven::ratios
                                       PRIVATE breakeven::process nlohmann_json::nlohmann_json)
