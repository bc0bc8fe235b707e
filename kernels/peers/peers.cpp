#include "kernels/peers/peers.h"

#include <csetjmp>
#include <csignal>
#include <future>

#include "kernels/cpu/one_core.h"
#include "kernels/network/paths.h"
#include "kernels/peers/cpu/eigen_kernels.h"
#include "kernels/peers/entries.h"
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

// A library chooses its own kernels, and may choose wrongly. So the entry's `needs` runs it once.
[[maybe_unused]] CatalogEntry tried_first(CatalogEntry peer) {
  const auto outcome = std::async(std::launch::deferred, try_peer, peer).share();
  peer.needs = [outcome](const DeviceInfo*) { return outcome.get(); };
  return peer;
}

Catalog with_peers(Catalog entries) {
#ifdef BREAKEVEN_EIGEN
  entries.push_back(host_entry(Operation::dense, "cpu_eigen", make_eigen_executor));
#endif
#ifdef BREAKEVEN_OPENBLAS
  entries.push_back(tried_first(openblas_entry()));
  entries.push_back(openblas_threads_entry(entries.back()));
#endif
#ifdef BREAKEVEN_LIBXSMM
  entries.push_back(tried_first(libxsmm_entry()));
#endif
#ifdef BREAKEVEN_ONEDNN
  entries.push_back(tried_first(onednn_entry(false)));
  entries.push_back(onednn_threads_entry(entries.back()));
  entries.push_back(tried_first(onednn_entry(true)));
#endif
  add_call_by_call_networks(entries);
#ifdef BREAKEVEN_CLBLAST
  entries.push_back(clblast_entry());
#endif
#ifdef BREAKEVEN_CUBLAS
  for (const bool mapped : {false, true}) entries.push_back(cublas_entry(mapped));
  entries.push_back(cublas_launch_entry());
  entries.push_back(cuda_graph_entry());
#endif
  return entries;
}

}  // namespace

const Catalog& catalog_with_peers() {
  static const Catalog entries = with_peers(catalog());
  return entries;
}

}  // namespace breakeven
