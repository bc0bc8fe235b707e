// A libOpenCL.so.1 that exports only OpenCL 1.2, and passes each call on to the real loader.
#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace {

// OpenCL passes only integers and pointers, fourteen at most. Under the 64-bit Linux calling
// conventions one signature therefore carries any call.
using Word = std::uintptr_t;
using AnyCall = Word(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                     Word);

AnyCall* real_function(const char* name) {
  static void* const loader = dlopen(REAL_LOADER, RTLD_NOW | RTLD_LOCAL);
  void* function = loader != nullptr ? dlsym(loader, name) : nullptr;
  if (function == nullptr) {
    std::fprintf(stderr, "%s\n", dlerror());
    std::abort();
  }
  return reinterpret_cast<AnyCall*>(function);
}

}  // namespace

#define OPENCL_FUNCTION(name)                                                                  \
  extern "C" Word name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, \
                       Word j, Word k, Word l, Word m, Word n) {                               \
    static AnyCall* const real = real_function(#name);                                         \
    return real(a, b, c, d, e, f, g, h, i, j, k, l, m, n);                                     \
  }
#include "opencl_functions.inc"
