# The exceptions to the flags of the sanitize preset. AddressSanitizer has none.

get_property(per_set GLOBAL PROPERTY BREAKEVEN_INSTRUCTION_SET_OBJECTS)
set(wide_kernels ${per_set})
set(sgemv_objects ${per_set})
list(FILTER sgemv_objects INCLUDE REGEX "_sgemv_(int8_)?(sse2|neon)")
list(FILTER wide_kernels INCLUDE REGEX "_avx|_eigen_")
# UBSan takes minutes to instrument the unrolled kernels, so it sees their source once, as SSE2.
set_property(TARGET ${wide_kernels} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=undefined)
# This one check needs the C++ run-time library, which the drop-in is linked without.
set_property(TARGET breakeven_sgemv ${sgemv_objects}
             APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=function)
# Optimising these takes longer than the tests spend in them.
if(BREAKEVEN_PROGRAMS)
  set_property(TARGET breakeven breakeven_process breakeven_ratios breakeven_report
                      breakeven_schedule breakeven_soak breakeven_timing
               APPEND PROPERTY COMPILE_OPTIONS -O0)
endif()
