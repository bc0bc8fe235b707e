#include "kernels/fork_guard.h"

#include <pthread.h>

#include "breakeven/error.h"

namespace breakeven {
namespace {

// Written only in a new child, which has one thread.
bool is_forked_from_driver = false;

class ForkGuardedExecutor final : public Executor {
 public:
  explicit ForkGuardedExecutor(std::unique_ptr<Executor> offload) : offload_(std::move(offload)) {}

  void run(float* out, const float* x) override { offload_->run(out, x); }
  void rest() override { offload_->rest(); }
  std::optional<Phases> run_in_phases(float* out, const float* x) override {
    return offload_->run_in_phases(out, x);
  }
  std::optional<OwnMemory> own_memory() override { return offload_->own_memory(); }
  float* own_weights() override { return offload_->own_weights(); }

 private:
  DriverBound<Executor> offload_;
};

}  // namespace

void claim_driver() {
  if (is_forked_from_driver) {
    throw DeviceError(
        "OpenCL does not survive fork(), and this process was forked after its parent had started "
        "it; fork before the first plan that offloads, or use exec");
  }
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { is_forked_from_driver = true; });
}

bool driver_is_inherited() { return is_forked_from_driver; }

std::unique_ptr<Executor> fork_guarded(std::unique_ptr<Executor> offload) {
  return std::make_unique<ForkGuardedExecutor>(std::move(offload));
}

}  // namespace breakeven
