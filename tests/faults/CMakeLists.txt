if(NOT BREAKEVEN_OPENCL OR NOT BREAKEVEN_PROGRAMS)
  return()
endif()
find_package(OpenCL REQUIRED)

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
