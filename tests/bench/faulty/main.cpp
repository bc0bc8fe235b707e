// bench with two of its real paths, and cpu_faulty, which misbehaves as FAULT says: on 48x16, or
// for a signal to its parent on 64x64, which `run` reaches after LPCNet's layers.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "bench/timing/program.h"
#include "breakeven/error.h"
#include "breakeven/kernels.h"

namespace breakeven {
namespace {

std::string asked_fault() { return std::getenv("FAULT") != nullptr ? std::getenv("FAULT") : ""; }

class FaultyExecutor : public Executor {
 public:
  explicit FaultyExecutor(const Matrix& matrix) : real_(make_executor("cpu_simd", matrix)) {
    const std::string fault = asked_fault();
    const bool signals = fault == "interrupt" || fault == "kill_parent";
    if (matrix.shape == (signals ? Shape::dense(64, 64) : Shape::dense(48, 16))) fault_ = fault;
    if (fault_ == "tell") std::fprintf(stderr, "set up\n");
  }

  void run(float* out, const float* x) override {
    real_->run(out, x);
    ++calls_;
    if (fault_.empty()) return;
    if (fault_ == "wrong") out[47] += 0.01F;
    if (fault_ == "crash") std::abort();
    if (fault_ == "uneven") usleep(calls_ % 10 == 0 ? 20000 : 1000);
    if (fault_ == "interrupt") kill(getppid(), SIGINT);
    if (fault_ == "kill_parent") {
      std::printf("child %d\n", getpid());
      std::fflush(stdout);
      kill(getppid(), SIGKILL);
    }
    while (fault_ == "hang" || fault_ == "interrupt" || fault_ == "kill_parent") pause();
    while (fault_ == "spin" && is_set_up_) getppid();
    if (fault_ == "late_error") {
      usleep(5000);
      if (calls_ == 25) throw DeviceError("CL_OUT_OF_RESOURCES (-5) in \"/home/user/kernel.cl\"");
    }
  }

  void rest() override { is_set_up_ = true; }

 private:
  std::unique_ptr<Executor> real_;
  std::string fault_;
  long calls_ = 0;
  bool is_set_up_ = false;
};

Catalog faulty_catalog() {
  Catalog entries;
  for (const CatalogEntry& entry : catalog()) {
    const bool matvec = std::holds_alternative<MatvecFactory>(entry.make);
    if (matvec && (entry.path == "cpu_simd" || entry.path == "cpu_lpcnet"))
      entries.push_back(entry);
  }
  const MatvecFactory make = [](const Matrix& matrix, const Case&, const DevicePtr&) {
    return std::make_unique<FaultyExecutor>(matrix);
  };
  entries.push_back({.operation = Operation::dense, .path = "cpu_faulty", .make = make});
  // Without the large shapes, a whole run takes a second or two.
  for (CatalogEntry& entry : entries) {
    entry.refuses = [](const Case& id, const DeviceInfo*) {
      if (id.shape->is_sparse() && asked_fault() == "no_sparse") return "it is sparse";
      if (id.path == "cpu_faulty" && id.shape->rows() == 13) return "it is unlucky";
      return id.shape->nonzeros() * id.shape->batch() > 150000 ? "it is too large" : "";
    };
  }
  return entries;
}

}  // namespace
}  // namespace breakeven

int main(int argc, char** argv) {
  return breakeven::bench_main(argc, argv, breakeven::faulty_catalog());
}
