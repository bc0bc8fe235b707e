# Compiling one source once for each instruction set. kernels/cpu/instruction_set.h chooses among
# the results at run time.
include_guard(GLOBAL)

# Adds `source` to `target` as the object libraries breakeven_<name>_<set>.
#
#   breakeven_per_instruction_set(<target> <name> <source> [DOT_PRODUCTS] [ONLY <set>]
#                                 [LIBRARIES ...] [OPTIONS ...] [NAMESPACES ...])
#
# DOT_PRODUCTS adds the sets that have integer dot products. ONLY builds one of them, or none on
# an architecture that lacks it.
#
# The linker keeps one copy of each inline function, and a copy built for AVX-512 would crash older
# processors. So the source keeps its own code in an anonymous namespace; xsimd, and each library
# under NAMESPACES, gets a namespace of its own for each set; and every build type optimises, which
# inlines the standard library's small functions. A test checks the objects' symbols.
function(breakeven_per_instruction_set target name source)
  cmake_parse_arguments(PARSE_ARGV 3 arg "DOT_PRODUCTS" "ONLY" "LIBRARIES;OPTIONS;NAMESPACES")
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
    set(sets sse2 avx2 avx512)
    set(dot_product_sets avx_vnni avx512_vnni)
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
    set(sets neon)
    set(dot_product_sets neon_dot)
  else()
    message(FATAL_ERROR "breakeven has kernels for x86-64 and AArch64, not ${CMAKE_SYSTEM_PROCESSOR}")
  endif()
  if(arg_DOT_PRODUCTS)
    list(APPEND sets ${dot_product_sets})
  endif()
  if(arg_ONLY)
    list(FILTER sets INCLUDE REGEX "^${arg_ONLY}$")
  endif()
  set(avx2_flags -mavx2 -mfma -mf16c)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl)
  set(avx_vnni_flags ${avx2_flags} -mavxvnni)
  set(avx512_vnni_flags ${avx512_flags} -mavx512vnni)
  set(neon_dot_flags -march=armv8.2-a+dotprod)
  find_package(xsimd REQUIRED)
  # AddressSanitizer still sees every load and store. These two checks would keep the arrays of
  # vectors out of registers, and make each object take minutes to compile.
  string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
  if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}" MATCHES "-fsanitize=[a-z,]*address")
    list(APPEND arg_OPTIONS -fno-sanitize=undefined -fno-sanitize-address-use-after-scope)
  endif()

  foreach(set ${sets})
    set(objects breakeven_${name}_${set})
    add_library(${objects} OBJECT ${source})
    breakeven_defaults(${objects})
    set_target_properties(${objects} PROPERTIES UNITY_BUILD OFF INTERPROCEDURAL_OPTIMIZATION OFF)
    target_link_libraries(${objects} PRIVATE xsimd ${arg_LIBRARIES})
    target_compile_definitions(${objects} PRIVATE BREAKEVEN_SET=${set} NDEBUG)
    # The compiler's own macros would also follow a user's -march.
    set(bits 128)
    if(set MATCHES "^avx512")
      set(bits 512)
    elseif(set MATCHES "^avx")
      set(bits 256)
    endif()
    set(has_dot 0)
    if(set IN_LIST dot_product_sets)
      set(has_dot 1)
    endif()
    target_compile_definitions(${objects} PRIVATE BREAKEVEN_VECTOR_BITS=${bits}
                                                  BREAKEVEN_DOT_PRODUCTS=${has_dot})
    foreach(namespace xsimd ${arg_NAMESPACES})
      target_compile_definitions(${objects} PRIVATE ${namespace}=${namespace}_${set})
    endforeach()
    # xsimd 8 writes AVX-512's fma as a multiply and an add, which the compiler must fuse.
    target_compile_options(${objects} PRIVATE -O3 -ffp-contract=fast -fno-lto ${${set}_flags}
                                              ${arg_OPTIONS})
    if(set MATCHES "^avx512" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
      # g++ 12 warns of its own _mm512_undefined_ps.
      target_compile_options(${objects} PRIVATE -Wno-uninitialized -Wno-maybe-uninitialized)
    endif()
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${objects}>)
    set_property(GLOBAL APPEND PROPERTY BREAKEVEN_INSTRUCTION_SET_OBJECTS ${objects})
  endforeach()
endfunction()
