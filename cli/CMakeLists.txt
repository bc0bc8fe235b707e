find_package(nlohmann_json REQUIRED)

breakeven_sources(sources .)
add_executable(breakeven ${sources})
breakeven_defaults(breakeven)
target_link_libraries(breakeven PRIVATE breakeven::report breakeven::schedule breakeven::soak fmt::fmt
                                        breakeven::workloads nlohmann_json::nlohmann_json)

# The Python code is at ../share/breakeven from the program, here as in an installation.
set(share ${PROJECT_BINARY_DIR}/share/breakeven)
file(REMOVE_RECURSE ${share})
file(MAKE_DIRECTORY ${share})
foreach(entry scripts/plot.py scripts/plots python)
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${entry} ${share}/${name} SYMBOLIC)
endforeach()
