# What --workload can name. Only the programs link it, so no installed library needs ONNX.
include(../cmake/Onnx.cmake)

breakeven_library(workloads . files onnx)
target_link_libraries(breakeven_workloads PUBLIC breakeven::model
                                          PRIVATE breakeven::process breakeven_onnx_library)
