# The target breakeven_onnx_library: ONNX's library, with protobuf.

# ONNX's own CMake package names its targets differently in each version, and does not find protobuf.
# A recent protobuf needs Abseil, which only its own package knows; Debian's has no such package.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_path(ONNX_INCLUDE_DIR onnx/onnx_pb.h REQUIRED)
find_library(ONNX_LIBRARY onnx REQUIRED)
find_library(ONNX_PROTO_LIBRARY onnx_proto REQUIRED)
add_library(breakeven_onnx_library INTERFACE)
target_include_directories(breakeven_onnx_library SYSTEM INTERFACE ${ONNX_INCLUDE_DIR})
target_compile_definitions(breakeven_onnx_library INTERFACE ONNX_ML=1 ONNX_NAMESPACE=onnx)
target_link_libraries(breakeven_onnx_library INTERFACE ${ONNX_LIBRARY} ${ONNX_PROTO_LIBRARY}
                                                       protobuf::libprotobuf)
