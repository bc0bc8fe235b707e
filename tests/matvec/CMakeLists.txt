breakeven_test(matvec breakeven::peers)
# It holds a kernel's names, and its loops are slow unless they are optimised.
set_source_files_properties(tile_model.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                                      COMPILE_OPTIONS -O2)
