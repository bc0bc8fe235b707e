# A host program that loads and unloads a plugin with the library in it.
add_library(threads_plugin MODULE plugin.cpp)
breakeven_defaults(threads_plugin)
target_link_libraries(threads_plugin PRIVATE breakeven::kernels)
# An exported template instance can keep a C++ library from ever being unloaded.
target_link_options(threads_plugin PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_executable(plugin_host host.cpp)
breakeven_defaults(plugin_host)
target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(plugin_host threads_plugin)
add_test(NAME plugin COMMAND plugin_host $<TARGET_FILE:threads_plugin>)
# The pool's own few bytes outlast the plugin.
set_tests_properties(plugin PROPERTIES TIMEOUT 60 SKIP_RETURN_CODE 77
                     ENVIRONMENT_MODIFICATION ASAN_OPTIONS=string_append::detect_leaks=0)
