if(NOT BREAKEVEN_PEERS)
  return()
endif()

# OpenBLAS is loaded at run time, and needs nothing here.
target_sources(breakeven_peers PRIVATE openblas.cpp)
target_compile_definitions(breakeven_peers PRIVATE BREAKEVEN_OPENBLAS)

find_package(Eigen3 QUIET NO_MODULE)
if(TARGET Eigen3::Eigen)
  breakeven_per_instruction_set(breakeven_peers eigen eigen_kernels.cpp LIBRARIES Eigen3::Eigen
                                NAMESPACES Eigen OPTIONS -DEIGEN_DONT_PARALLELIZE)
  target_compile_definitions(breakeven_peers PRIVATE BREAKEVEN_EIGEN)
endif()

# LIBXSMM 1 has no CMake package. Version 2 has another interface, and is left out.
find_path(BREAKEVEN_XSMM_INCLUDE libxsmm.h)
find_library(BREAKEVEN_XSMM xsmm)
find_library(BREAKEVEN_XSMM_NO_BLAS xsmmnoblas)
if(BREAKEVEN_XSMM_INCLUDE AND BREAKEVEN_XSMM AND BREAKEVEN_XSMM_NO_BLAS
   AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
  file(STRINGS ${BREAKEVEN_XSMM_INCLUDE}/libxsmm.h xsmm_dispatch REGEX "libxsmm_smmdispatch\\(")
  if(xsmm_dispatch)
    target_sources(breakeven_peers PRIVATE libxsmm.cpp)
    target_include_directories(breakeven_peers SYSTEM PRIVATE ${BREAKEVEN_XSMM_INCLUDE})
    target_link_libraries(breakeven_peers PRIVATE ${BREAKEVEN_XSMM} ${BREAKEVEN_XSMM_NO_BLAS}
                                                  Threads::Threads)
    target_compile_definitions(breakeven_peers PRIVATE BREAKEVEN_LIBXSMM)
    # Its header defines macros that other files of a unity build would see.
    set_source_files_properties(libxsmm.cpp TARGET_DIRECTORY breakeven_peers
                                PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endif()

# oneDNN is loaded at run time too. Elsewhere than on x86-64, it has only plain loops for this.
find_path(BREAKEVEN_DNNL_INCLUDE oneapi/dnnl/dnnl.h)
if(BREAKEVEN_DNNL_INCLUDE AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
  target_sources(breakeven_peers PRIVATE onednn.cpp)
  target_include_directories(breakeven_peers SYSTEM PRIVATE ${BREAKEVEN_DNNL_INCLUDE})
  target_compile_definitions(breakeven_peers PRIVATE BREAKEVEN_ONEDNN)
endif()
