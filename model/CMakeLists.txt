find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)

breakeven_library(model . input)
target_link_libraries(breakeven_model PUBLIC breakeven::cases)
target_link_libraries(breakeven_model PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>
                                              $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
include(input/Readers.cmake OPTIONAL)
