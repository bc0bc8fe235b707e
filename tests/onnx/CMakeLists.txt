if(TARGET breakeven_workloads)
  breakeven_test(onnx breakeven::workloads breakeven_onnx_library)
  add_dependencies(test_onnx breakeven bench)
endif()
