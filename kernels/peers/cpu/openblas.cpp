#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/one_core.h"
#include "kernels/peers/entries.h"
#include "kernels/peers/shared_library.h"

namespace breakeven {
namespace {

// OpenBLAS's names for the processors that have our instruction set. The first is the one to ask
// for; the others have the same float32 kernels. Empty where any will do.
std::vector<const char*> fitting_core_types() {
  if (best_set() == InstructionSet::avx512) return {"SkylakeX", "Cooperlake", "SapphireRapids"};
#if defined(__x86_64__)
  if (best_set() == InstructionSet::avx2) {
    return {__builtin_cpu_is("amd") ? "Zen" : "Haswell", "Haswell", "Zen"};
  }
  // Left alone, it gives an AMD processor that it does not know kernels with 3DNow.
  if (__builtin_cpu_supports("avx")) return {"Sandybridge"};
  return {__builtin_cpu_supports("sse4.2") ? "Nehalem" : "Prescott"};
#else
  return {};
#endif
}

// It reads its environment as it is loaded. Left alone it would start a thread for each core, and
// take a processor newer than itself for one of 2004.
SharedLibrary load_openblas() {
  const TemporaryVariable threads("OPENBLAS_NUM_THREADS", "1");
  std::optional<TemporaryVariable> core_type;
  if (const auto fitting = fitting_core_types(); !fitting.empty()) {
    core_type.emplace("OPENBLAS_CORETYPE", fitting.front());
  }
  return SharedLibrary({"libopenblas.so.0", "libopenblas.so"});
}

// The CBLAS interface is fixed, and is declared here because its header has no fixed place.
struct OpenBlas {
  static constexpr int column_major = 102;
  static constexpr int no_transpose = 111;
  using Sgemv = void(int order, int transpose, int m, int n, float alpha, const float* a, int lda,
                     const float* x, int incx, float beta, float* y, int incy);
  using Sgemm = void(int order, int transpose_a, int transpose_b, int m, int n, int k, float alpha,
                     const float* a, int lda, const float* b, int ldb, float beta, float* c,
                     int ldc);

  OpenBlas() {
    auto* set_threads = library.function<void(int)>("openblas_set_num_threads");
    auto* core_name = library.function<const char*()>("openblas_get_corename");
    if (!library.missing().empty()) return;
    set_threads(1);
    const auto fitting = fitting_core_types();
    const auto is_chosen = [&](const char* name) { return strcasecmp(name, core_name()) == 0; };
    if (fitting.empty() || std::any_of(fitting.begin(), fitting.end(), is_chosen)) return;
    fmt::print(stderr,
               "warning: OpenBLAS uses its kernels for {}, not {}, so cpu_openblas is slower than "
               "it could be; install a build with DYNAMIC_ARCH\n",
               core_name(), fitting.front());
  }

  SharedLibrary library = load_openblas();
  Sgemv* sgemv = library.function<Sgemv>("cblas_sgemv");
  Sgemm* sgemm = library.function<Sgemm>("cblas_sgemm");
};

constexpr auto& openblas = loaded<OpenBlas>;

std::unique_ptr<Executor> make_openblas_executor(const Matrix& matrix) {
  const Shape& shape = matrix.shape;
  if (shape.batch() == 1) {
    return executor_of([=, sgemv = openblas().sgemv](float* out, const float* x) {
      sgemv(OpenBlas::column_major, OpenBlas::no_transpose, shape.rows(), shape.cols(), 1,
            matrix.weights, shape.stride(), x, 1, 1, out, 1);
    });
  }
  return executor_of([=, sgemm = openblas().sgemm](float* out, const float* x) {
    sgemm(OpenBlas::column_major, OpenBlas::no_transpose, OpenBlas::no_transpose, shape.rows(),
          shape.batch(), shape.cols(), 1, matrix.weights, shape.stride(), x, shape.cols(), 1, out,
          shape.rows());
  });
}

}  // namespace

CatalogEntry openblas_entry() {
  CatalogEntry entry = host_entry(Operation::dense, "cpu_openblas", make_openblas_executor);
  entry.needs = [](const DeviceInfo*) { return openblas().library.missing(); };
  return entry;
}

}  // namespace breakeven
