# Only the headers are needed here: both libraries are loaded at run time.
include(CheckIncludeFileCXX)

if(NOT BREAKEVEN_PEERS OR NOT BREAKEVEN_OPENCL)
  return()
endif()

if(NOT BREAKEVEN_HAS_CLBLAST)
  unset(BREAKEVEN_HAS_CLBLAST CACHE) # Look again: it may have been installed since.
endif()
check_include_file_cxx(clblast_c.h BREAKEVEN_HAS_CLBLAST)
if(BREAKEVEN_HAS_CLBLAST)
  target_sources(breakeven_peers PRIVATE clblast.cpp)
  target_compile_definitions(breakeven_peers PRIVATE BREAKEVEN_CLBLAST)
  target_include_directories(breakeven_peers SYSTEM PRIVATE ${BREAKEVEN_CLHPP_DIR})
  target_link_libraries(breakeven_peers PRIVATE OpenCL::OpenCL)
endif()

find_package(CUDAToolkit 11 QUIET)
if(TARGET CUDA::cublas)
  target_sources(breakeven_peers PRIVATE cublas.cpp cuda_graph.cpp)
  target_compile_definitions(breakeven_peers PRIVATE BREAKEVEN_CUBLAS)
  # Last in the search, since the toolkit also has OpenCL headers, older than ours.
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -idirafter OUTPUT_VARIABLE cuda_headers)
  target_compile_options(breakeven_peers PRIVATE ${cuda_headers})
endif()
