// Failing each OpenCL call of every offload in turn. It runs in this process, where a kernel is
// built only once, and so can afford thousands of faults.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "breakeven/error.h"
#include "cases/workload.h"
#include "kernels/catalog.h"
#include "tests/faults/faulty.h"

namespace breakeven::test {
namespace {

// The driver fails its call of this number, so moving its counter aims the fault.
constexpr std::int64_t failing_call = std::int64_t{1} << 60;

struct FaultyDevice {
  FaultyDevice() {
    const std::string file = folder / "ledger";
    const auto faults =
        fmt::format("only_pocl nv_buffers call=any error=-5 at={} ledger={}", failing_call, file);
    setenv("OPENCL_LAYERS", built("libfaulty_driver.so").c_str(), 1);
    setenv("BREAKEVEN_FAULTS", faults.c_str(), 1);
    device = open_device();
    unsetenv("OPENCL_LAYERS");
    const int descriptor = open(file.c_str(), O_RDWR);
    if (!device || descriptor < 0)
      throw std::runtime_error("no device, or a loader without layers");
    ledger = static_cast<Ledger*>(
        mmap(nullptr, sizeof(Ledger), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0));
    close(descriptor);
  }

  ScratchFolder folder;
  DevicePtr device;
  Ledger* ledger;
};

std::vector<Case> short_cases(const CatalogEntry& entry) {
  Case id{.operation = entry.operation, .path = entry.path};
  switch (entry.operation) {
    case Operation::dense:
      return matvec_cases(entry, Shape::dense(48, 512));
    case Operation::sparse:
      return matvec_cases(entry, Shape::sparse(64, 32, 0.25));
    case Operation::lpcnet_frame:
      id.streams = 1;
      return {id};
    case Operation::network:
      return {network_case(entry.path, network_id("two", parse_steps("8x8 8x8")), 1)};
    case Operation::launch:
      return {id};
    default:
      id.bytes = 4096;
      Case back = id;
      back.direction = Direction::to_host;
      return entry.operation == Operation::transfer ? std::vector{id, back} : std::vector{id};
  }
}

void fail_calls_in_turn(const CatalogEntry& entry, const Case& id, const FaultyDevice& faulty,
                        int& faults) {
  Ledger& ledger = *faulty.ledger;
  ledger.matching_calls = 0;
  prepare_trial(entry, id, faulty.device)->check();  // Builds and tunes its kernels.
  const Ledger before = ledger;
  // A frame that is offloaded product by product repeats the same few calls thousands of times.
  const bool repeats = id.operation == Operation::lpcnet_frame && entry.traits().memory_mode;
  for (std::int64_t call = 1; !repeats || call < 150; ++call) {
    ledger.matching_calls = failing_call - call;
    ledger.faults = 0;
    std::string error;
    bool passed_over = false;
    try {
      const auto trial = prepare_trial(entry, id, faulty.device);
      trial->run();
      trial->check();
      passed_over = ledger.faults > 0;  // Later faults meet destructors, which cannot report them.
    } catch (const DeviceError& thrown) {
      error = thrown.what();
    }
    if (ledger.faults == 0) return;
    ++faults;
    const std::string function = ledger.last_failed_function.data();
    SCOPED_TRACE(fmt::format("{}, call {}: {}", case_name(id), call, function));
    // The fused frame frees its buffer of traces within a call, after it has waited for them.
    const bool in_destructor = id.path == "cl_fused" && function == "clFinish";
    ASSERT_FALSE(passed_over && !cannot_matter(function) && !in_destructor)
        << "the error was ignored";
    if (!error.empty() && !function.starts_with("clGetExtension")) {  // That has no error code.
      ASSERT_THAT(error, HasSubstr(function));
    }
    ASSERT_THAT(unreleased(ledger, before), IsEmpty());
  }
}

TEST(EachCall, AFailureIsNamedAndLeavesNothingBehind) {
  const FaultyDevice faulty;
  int faults = 0;
  for (const CatalogEntry& entry : catalog()) {
    if (!is_offload(entry.path) || !path_skip_reason(entry, &faulty.device->info()).empty())
      continue;
    // The frames of the other memory modes only repeat their products' calls.
    if (entry.operation == Operation::lpcnet_frame && entry.traits().shares_memory) continue;
    for (const Case& id : short_cases(entry)) fail_calls_in_turn(entry, id, faulty, faults);
  }
  faulty.ledger->matching_calls = 0;
  RecordProperty("faults", faults);
  EXPECT_GT(faults, 1000);
}

}  // namespace
}  // namespace breakeven::test
