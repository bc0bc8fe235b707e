if(NOT BREAKEVEN_OPENCL)
  target_sources(breakeven_kernels PRIVATE absent/no_opencl.cpp)
  return()
endif()

find_package(OpenCL REQUIRED GLOBAL)
find_path(BREAKEVEN_CLHPP_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS} REQUIRED)

# Each .cl file becomes a raw string in sources.inc. A weight format's are called FORMAT/FILE.
file(GLOB kernel_files CONFIGURE_DEPENDS cl/*.cl ${PROJECT_SOURCE_DIR}/kernels/formats/*/*.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_files})
set(embedded "")
foreach(kernel_file ${kernel_files})
  string(REGEX REPLACE "^.*/kernels/(opencl/cl|formats)/" "" name ${kernel_file})
  file(READ ${kernel_file} text)
  string(APPEND embedded "{\"${name}\", R\"opencl(${text})opencl\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/sources.inc CONTENT "@embedded@" @ONLY)

# OpenCL has no call that names an error, so the names come from its headers.
set(error_names "")
foreach(header cl.h cl_ext.h)
  file(STRINGS ${OpenCL_INCLUDE_DIR}/CL/${header} codes REGEX "^#define +CL_[A-Z_]+ +-[0-9]+")
  list(TRANSFORM codes REPLACE "^#define +([A-Z_]+) +(-[0-9]+).*" "{\\2, \"\\1\"},\n")
  string(APPEND error_names ${codes})
endforeach()
file(CONFIGURE OUTPUT generated/error_names.inc CONTENT "@error_names@" @ONLY)

breakeven_sources(sources . runtime matvec frame network)
target_sources(breakeven_kernels PRIVATE ${sources})
target_include_directories(breakeven_kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_include_directories(breakeven_kernels SYSTEM PRIVATE ${BREAKEVEN_CLHPP_DIR})
target_link_libraries(breakeven_kernels PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
