find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

breakeven_sources(sources . print ratios run)
add_executable(breakeven ${sources})
breakeven_defaults(breakeven)
target_link_libraries(breakeven PRIVATE breakeven::model breakeven::peers CLI11::CLI11 fmt::fmt
                                        nlohmann_json::nlohmann_json)
foreach(part report supervise soak)
  target_link_libraries(breakeven PRIVATE $<TARGET_NAME_IF_EXISTS:breakeven_${part}>)
endforeach()

# The plot scripts are at ../share/breakeven from the program, here as in an installation.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts ${PROJECT_BINARY_DIR}/share/breakeven SYMBOLIC)
