// Unloading a plugin must end its workers, which would otherwise run in unmapped code.
#include <dlfcn.h>

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <thread>

namespace {

std::ptrdiff_t threads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

int fail(const char* why) {
  std::fprintf(stderr, "%s\n", why);
  return 1;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  constexpr int skipped = 77;
  const std::ptrdiff_t own_threads = threads();
  for (int load = 0; load < 3; ++load) {
    void* plugin = dlopen(argv[1], RTLD_NOW);
    if (plugin == nullptr) return fail(dlerror());
    const auto run = reinterpret_cast<float (*)()>(dlsym(plugin, "run_on_threads"));
    if (run() != 4096) return fail("the answer is wrong");
    if (threads() == own_threads) return skipped;  // There is one core.
    dlclose(plugin);
    if (dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) != nullptr) return fail("it was not unloaded");
    // A thread that has been joined stays listed for a moment.
    for (int wait = 0; wait < 5000 && threads() > own_threads; ++wait) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    if (threads() > own_threads) return fail("its workers are still there");
  }
}
