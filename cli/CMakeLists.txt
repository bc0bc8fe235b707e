find_package(nlohmann_json REQUIRED)

breakeven_sources(sources .)
add_executable(breakeven ${sources})
breakeven_defaults(breakeven)
target_link_libraries(breakeven PRIVATE breakeven::report breakeven::schedule breakeven::soak fmt::fmt
                                        breakeven::workloads nlohmann_json::nlohmann_json)

# The plot scripts are at ../share/breakeven from the program, here as in an installation.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts ${PROJECT_BINARY_DIR}/share/breakeven SYMBOLIC)
