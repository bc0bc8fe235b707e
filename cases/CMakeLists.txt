# Programs link this library by name, so it also holds what the kernels need of two other folders.
breakeven_library(cases . ../support ../workloads)
