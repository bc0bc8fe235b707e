if(BREAKEVEN_OPENCL)
  breakeven_test(opencl breakeven::peers OpenCL::OpenCL)
  target_include_directories(test_opencl SYSTEM PRIVATE ${BREAKEVEN_CLHPP_DIR})
endif()
