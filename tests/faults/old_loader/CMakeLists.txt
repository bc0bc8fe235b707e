# It exports what the real loader does under the symbol versions OPENCL_1.0 to OPENCL_1.2.
execute_process(COMMAND ${CMAKE_NM} -D --defined-only ${OpenCL_LIBRARY} OUTPUT_VARIABLE exports)
set(functions "")
set(versions "")
foreach(version 1.0 1.1 1.2)
  string(REGEX MATCHALL "cl[A-Za-z0-9]+@@OPENCL_${version}" symbols "${exports}")
  list(TRANSFORM symbols REPLACE "@@.*" "")
  string(APPEND versions "OPENCL_${version} {\n")
  foreach(name ${symbols})
    string(APPEND functions "OPENCL_FUNCTION(${name})\n")
    string(APPEND versions "  ${name};\n")
  endforeach()
  string(APPEND versions "};\n")
endforeach()
file(CONFIGURE OUTPUT opencl_functions.inc CONTENT "${functions}")
file(CONFIGURE OUTPUT versions.map CONTENT "${versions}")

add_library(old_loader MODULE loader.cpp)
target_compile_definitions(old_loader PRIVATE REAL_LOADER="${OpenCL_LIBRARY}")
target_link_libraries(old_loader PRIVATE ${CMAKE_DL_LIBS})
# Preloaded under this name, it takes the real loader's place even where a program has an RPATH.
target_link_options(old_loader PRIVATE LINKER:-soname,libOpenCL.so.1
                    LINKER:--version-script,${CMAKE_CURRENT_BINARY_DIR}/versions.map)
# It is also preloaded into the linker that PoCL starts, which has no sanitizer's runtime.
target_compile_options(old_loader PRIVATE -fno-sanitize=all)
target_link_options(old_loader PRIVATE -fno-sanitize=all)
breakeven_stand_in(old_loader)
