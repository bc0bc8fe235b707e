#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "kernels/cpu/instruction_set.h"
#include "kernels/peers/cpu/peer_threads.h"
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
    auto* core_name = library.function<const char*()>("openblas_get_corename");
    if (!library.missing().empty()) return;
    set_threads(1);
    const auto fitting = fitting_core_types();
    const auto is_chosen = [&](const char* name) { return strcasecmp(name, core_name()) == 0; };
    if (fitting.empty() || std::ranges::any_of(fitting, is_chosen)) return;
    fmt::print(stderr,
               "warning: OpenBLAS uses its kernels for {}, not {}, so cpu_openblas is slower than "
               "it could be; install a build with DYNAMIC_ARCH\n",
               core_name(), fitting.front());
  }

  SharedLibrary library = load_openblas();
  void (*set_threads)(int) = library.function<void(int)>("openblas_set_num_threads");
  Sgemv* sgemv = library.function<Sgemv>("cblas_sgemv");
  Sgemm* sgemm = library.function<Sgemm>("cblas_sgemm");
};

constexpr auto& openblas = loaded<OpenBlas>;

// Only a build with threads of its own has these.
struct OpenBlasThreads {
  static void start_threads(std::vector<cpu_set_t>& places) {
    openblas().set_threads(static_cast<int>(places.size()));
    for (int i = 1; i < std::ssize(places); ++i) {
      loaded<OpenBlasThreads>().pin(i - 1, sizeof(cpu_set_t), &places[i]);
    }
  }

  static void end_threads() {
    openblas().set_threads(1);
    loaded<OpenBlasThreads>().shut_down();
  }

  using Pin = int(int thread, std::size_t size, cpu_set_t* cores);
  SharedLibrary library = load_openblas();
  Pin* pin = library.function<Pin>("openblas_setaffinity");
  int (*shut_down)() = library.function<int()>("blas_thread_shutdown_");
  int (*threading)() = library.function<int()>("openblas_get_parallel");
};

class OpenBlasExecutor final : public PeerExecutor<OpenBlasThreads> {
 public:
  OpenBlasExecutor(const Matrix& matrix, int threads) : PeerExecutor(threads), matrix_(matrix) {}

  void run(float* out, const float* x) override {
    const Shape& shape = matrix_.shape;
    wake();
    if (shape.batch() == 1) {
      return blas_.sgemv(OpenBlas::column_major, OpenBlas::no_transpose, shape.rows(), shape.cols(),
                         1, matrix_.weights, shape.stride(), x, 1, 1, out, 1);
    }
    blas_.sgemm(OpenBlas::column_major, OpenBlas::no_transpose, OpenBlas::no_transpose,
                shape.rows(), shape.batch(), shape.cols(), 1, matrix_.weights, shape.stride(), x,
                shape.cols(), 1, out, shape.rows());
  }

 private:
  const OpenBlas& blas_ = openblas();
  Matrix matrix_;
};

}  // namespace

CatalogEntry openblas_entry() {
  CatalogEntry entry = host_entry(Operation::dense, "cpu_openblas", [](const Matrix& matrix) {
    return std::make_unique<OpenBlasExecutor>(matrix, 1);
  });
  entry.needs = [](const DeviceInfo*) { return openblas().library.missing(); };
  return entry;
}

CatalogEntry openblas_threads_entry(const CatalogEntry& one_core) {
  return {.operation = Operation::dense,
          .path = "cpu_openblas_threads",
          .make = MatvecFactory([](const Matrix& matrix, const Case& id, const DevicePtr&) {
            return std::make_unique<OpenBlasExecutor>(matrix, pool_threads(id.cores));
          }),
          .needs = [needs = one_core.needs](const DeviceInfo* device) -> SkipReason {
            if (SkipReason lack = needs(device); !lack.empty()) return lack;
            const auto& threads = loaded<OpenBlasThreads>();
            const bool has_own = threads.library.missing().empty() && threads.threading() == 1;
            return has_own ? "" : "this OpenBLAS is not built with pthreads";
          }};
}

}  // namespace breakeven
