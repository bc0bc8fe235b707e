if(NOT BREAKEVEN_OPENCL OR NOT BREAKEVEN_PROGRAMS)
  return()
endif()
find_package(OpenCL REQUIRED)
file(STRINGS ${OpenCL_LIBRARY} loader_has_layers REGEX OPENCL_LAYERS LIMIT_COUNT 1)
if(NOT loader_has_layers OR NOT EXISTS ${OpenCL_INCLUDE_DIR}/CL/cl_layer.h)
  message(WARNING "The fault tests are left out: they need an OpenCL loader with layers")
  return()
endif()

# A library that tests load into the programs. They find it beside themselves.
function(breakeven_stand_in target)
  breakeven_defaults(${target})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(${target} PRIVATE -O0 -U_FORTIFY_SOURCE)
  set_target_properties(${target} PROPERTIES
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endfunction()
add_subdirectory(driver)
add_subdirectory(old_loader)

breakeven_test(faults breakeven::soak)
target_compile_definitions(test_faults PRIVATE NM="${CMAKE_NM}")
add_dependencies(test_faults faulty_driver old_loader breakeven bench)

# cl_host_mem needs an NVIDIA extension, which the faulty driver can offer on any device.
add_test(NAME matvec_host_mem COMMAND test_matvec --gtest_brief=1 --gtest_filter=*cl_host_mem*)
set(nvidia_like OPENCL_LAYERS=$<TARGET_FILE:faulty_driver> "BREAKEVEN_FAULTS=nv_buffers only_pocl")
set_tests_properties(matvec_host_mem PROPERTIES ENVIRONMENT "${nvidia_like}"
                     FAIL_REGULAR_EXPRESSION "SKIPPED| 0 tests" TIMEOUT 900)

# At run time another loader may come first, and the CUDA toolkit's ignores layers. So the tests
# that need one get a folder that holds only the loader that was checked above.
set(loader_folder ${CMAKE_CURRENT_BINARY_DIR}/loader)
file(MAKE_DIRECTORY ${loader_folder})
file(CREATE_LINK ${OpenCL_LIBRARY} ${loader_folder}/libOpenCL.so.1 SYMBOLIC)
set(with_layers LD_LIBRARY_PATH=path_list_prepend:${loader_folder})
set_tests_properties(faults matvec_host_mem PROPERTIES ENVIRONMENT_MODIFICATION ${with_layers})
set(with_layers ${with_layers} PARENT_SCOPE)
