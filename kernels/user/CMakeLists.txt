# A user's own kernel and function as paths. Only the programs link it.
find_package(nlohmann_json REQUIRED)

if(BREAKEVEN_OPENCL)
  breakeven_library(user . opencl)
  target_include_directories(breakeven_user SYSTEM PRIVATE ${BREAKEVEN_CLHPP_DIR})
  target_link_libraries(breakeven_user PRIVATE OpenCL::OpenCL)
else()
  breakeven_library(user . absent)
endif()
target_link_libraries(breakeven_user PUBLIC breakeven::kernels
                      PRIVATE breakeven::model nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
