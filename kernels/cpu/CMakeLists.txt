breakeven_sources(sources .)
target_sources(breakeven_kernels PRIVATE ${sources})
