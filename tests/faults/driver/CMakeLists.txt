# The layer wraps every function that cl.h declares.
file(READ ${OpenCL_INCLUDE_DIR}/CL/cl.h header)
string(REGEX MATCHALL "CL_API_CALL[ \r\n]+cl[A-Za-z0-9]+" functions "${header}")
list(TRANSFORM functions REPLACE "CL_API_CALL[ \r\n]+(.+)" "OPENCL_FUNCTION(\\1)\n")
list(JOIN functions "" functions)
file(CONFIGURE OUTPUT opencl_functions.inc CONTENT "${functions}")

breakeven_sources(sources .)
add_library(faulty_driver MODULE ${sources})
target_compile_definitions(faulty_driver PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_include_directories(faulty_driver SYSTEM PRIVATE ${OpenCL_INCLUDE_DIR})
# The layer stays in place for the calls that a program makes while it exits.
target_link_options(faulty_driver PRIVATE LINKER:-z,nodelete)
breakeven_stand_in(faulty_driver)
