include(${PROJECT_SOURCE_DIR}/cmake/InstructionSets.cmake)

# The C drop-in, which holds the kernels themselves. It uses nothing of the C++ run-time library,
# so that a C compiler can link it. A program gets only the kernels of the sources that it calls.
set(no_runtime -fno-exceptions -fno-rtti -U_GLIBCXX_ASSERTIONS)
add_library(breakeven_sgemv STATIC sgemv/processor.cpp sgemv/sgemv.cpp sgemv/sgemv_int8.cpp)
add_library(breakeven::sgemv ALIAS breakeven_sgemv)
set_target_properties(breakeven_sgemv PROPERTIES EXPORT_NAME sgemv UNITY_BUILD OFF)
breakeven_defaults(breakeven_sgemv)
target_compile_options(breakeven_sgemv PRIVATE ${no_runtime})
breakeven_per_instruction_set(breakeven_sgemv sgemv simd/kernels.cpp OPTIONS ${no_runtime})
breakeven_per_instruction_set(breakeven_sgemv sgemv_int8 ../formats/int8/kernels.cpp DOT_PRODUCTS
                              OPTIONS ${no_runtime})
breakeven_per_instruction_set(breakeven_kernels widened ../formats/widened.cpp)
breakeven_per_instruction_set(breakeven_kernels amx ../formats/int8/amx.cpp DOT_PRODUCTS
                              ONLY avx512_vnni)

breakeven_sources(sources .)
target_sources(breakeven_kernels PRIVATE ${sources})
target_link_libraries(breakeven_kernels PUBLIC breakeven::sgemv)
