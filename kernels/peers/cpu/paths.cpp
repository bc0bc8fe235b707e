#include <csetjmp>
#include <csignal>
#include <mutex>

#include "kernels/cpu/executor_of.h"
#include "kernels/peers/cpu/eigen_kernels.h"
#include "kernels/peers/cpu/entries.h"
#include "kernels/peers/peers.h"
#include "kernels/problem.h"

namespace breakeven {
namespace {

#ifdef BREAKEVEN_EIGEN
std::unique_ptr<Executor> make_eigen_executor(const Matrix& matrix) {
  const EigenKernels& kernels = table_for<EigenKernels>(best_set());
  const Shape& shape = matrix.shape;
  if (shape.batch() == 1) {
    return executor_of([=, product = kernels.matrix_vector](float* out, const float* x) {
      product(out, matrix.weights, shape.rows(), shape.cols(), shape.stride(), x);
    });
  }
  return executor_of([=, product = kernels.matrix_matrix](float* out, const float* x) {
    product(out, matrix.weights, shape.rows(), shape.cols(), shape.stride(), x, shape.batch());
  });
}
#endif

sigjmp_buf before_peer_call;

// What an illegal instruction interrupts is leaked, and the peer is not called again.
SkipReason try_peer(const CatalogEntry& peer) {
  struct sigaction catching {};
  struct sigaction earlier {};
  catching.sa_handler = [](int) { siglongjmp(before_peer_call, 1); };
  sigaction(SIGILL, &catching, &earlier);
  if (sigsetjmp(before_peer_call, 1) != 0) {
    sigaction(SIGILL, &earlier, nullptr);
    return "the library uses instructions that this processor lacks";
  }
  SkipReason lack = peer.needs ? peer.needs(nullptr) : "";
  for (const int batch : {1, 24}) {
    if (!lack.empty()) break;
    Problem problem(
        Shape::dense(72, 40).with_batch(batch).with_format(weight_format(peer.formats.at(0))));
    std::get<MatvecFactory>(peer.make)(problem.matrix(), matvec_case(peer.path, problem.shape), {})
        ->run(problem.starting_out.data(), problem.x.data());
  }
  sigaction(SIGILL, &earlier, nullptr);
  return lack;
}

}  // namespace

CatalogEntry tried_first(CatalogEntry peer) {
  struct Outcome {
    std::once_flag tried;
    SkipReason skip_reason;
  };
  peer.needs = [peer, outcome = std::make_shared<Outcome>()](const DeviceInfo*) {
    std::call_once(outcome->tried, [&] { outcome->skip_reason = try_peer(peer); });
    return outcome->skip_reason;
  };
  return peer;
}

void add_cpu_peers([[maybe_unused]] Catalog& entries) {
#ifdef BREAKEVEN_EIGEN
  entries.push_back(host_entry(Operation::dense, "cpu_eigen", make_eigen_executor));
#endif
#ifdef BREAKEVEN_OPENBLAS
  entries.push_back(tried_first(openblas_entry()));
#endif
#ifdef BREAKEVEN_LIBXSMM
  entries.push_back(tried_first(libxsmm_entry()));
#endif
#ifdef BREAKEVEN_ONEDNN
  for (const bool with_amx : {false, true}) entries.push_back(tried_first(onednn_entry(with_amx)));
#endif
}

}  // namespace breakeven
