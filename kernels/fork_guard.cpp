#include "kernels/fork_guard.h"

#include <pthread.h>

#include "breakeven/error.h"

namespace breakeven {
namespace {

// Written only in a new child, which has one thread.
bool is_forked_from_driver = false;

template <typename Interface>
class ForkGuarded : public Interface {
 public:
  explicit ForkGuarded(std::unique_ptr<Interface> offload) : offload_(std::move(offload)) {}
  ~ForkGuarded() override {
    if (is_forked_from_driver) static_cast<void>(offload_.release());
  }

  void run(float* out, const float* x) override { guarded().run(out, x); }

 protected:
  [[nodiscard]] Interface& guarded() const {
    claim_driver();
    return *offload_;
  }

 private:
  std::unique_ptr<Interface> offload_;
};

struct ForkGuardedProduct final : ForkGuarded<Executor> {
  using ForkGuarded::ForkGuarded;
  void rest() override { guarded().rest(); }
  std::optional<Phases> run_in_phases(float* out, const float* x) override {
    return guarded().run_in_phases(out, x);
  }
  std::optional<OwnMemory> own_memory() override { return guarded().own_memory(); }
  float* own_weights() override { return guarded().own_weights(); }
};

struct ForkGuardedNetwork final : ForkGuarded<NetworkExecutor> {
  using ForkGuarded::ForkGuarded;
  void observe(const float* x, const Observer& observer) override {
    guarded().observe(x, observer);
  }
  [[nodiscard]] bool is_repeatable() const override { return guarded().is_repeatable(); }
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

std::unique_ptr<Executor> fork_guarded(std::unique_ptr<Executor> offload) {
  return std::make_unique<ForkGuardedProduct>(std::move(offload));
}

std::unique_ptr<NetworkExecutor> fork_guarded(std::unique_ptr<NetworkExecutor> offload) {
  return std::make_unique<ForkGuardedNetwork>(std::move(offload));
}

}  // namespace breakeven
