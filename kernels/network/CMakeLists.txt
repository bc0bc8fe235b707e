breakeven_sources(sources .)
target_sources(breakeven_kernels PRIVATE ${sources})
breakeven_per_instruction_set(breakeven_kernels activation simd/activation.cpp)
