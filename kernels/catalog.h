// The list of (operation, path) pairs. Benchmarks, the soak and the tests all iterate it.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <variant>

#include "breakeven/case.h"
#include "breakeven/device.h"
#include "breakeven/executor.h"
#include "cases/paths.h"
#include "kernels/trial.h"

namespace breakeven {

class FrameExecutor;
struct Network;
class NetworkExecutor;
struct Stack;

using DevicePtr = std::shared_ptr<Device>;
using MatvecFactory =
    std::function<std::unique_ptr<Executor>(const Matrix&, const Case&, const DevicePtr&)>;
using FrameFactory =
    std::function<std::unique_ptr<FrameExecutor>(const Network&, int streams, const DevicePtr&)>;
using NetworkFactory =
    std::function<std::unique_ptr<NetworkExecutor>(const Stack&, const Case&, const DevicePtr&)>;
/// For the operations that have no problem apart from the path: transfer, launch and so on.
using ProbeFactory = std::function<std::unique_ptr<Trial>(const Case&, const DevicePtr&)>;

/// Why something cannot run; empty where it can.
using SkipReason = std::string;

inline const std::vector<std::string_view> every_format;

struct CatalogEntry {
  Operation operation;
  std::string path;
  std::variant<MatvecFactory, FrameFactory, ProbeFactory, NetworkFactory> make;

  bool each_call = false;  ///< has weights:each_call
  bool in_place = false;   ///< has io:in_place
  /// The names of the weight formats that it runs, or `every_format`.
  std::vector<std::string_view> formats = {"float32"};
  /// What the machine lacks for this path. For an offload, it is asked only with a device.
  std::function<SkipReason(const DeviceInfo*)> needs;
  /// What keeps the path from one case, such as a stride that BLAS refuses. It allocates nothing.
  std::function<SkipReason(const Case&, const DeviceInfo*)> refuses;

  [[nodiscard]] PathTraits traits() const { return traits_of(path); }
  [[nodiscard]] bool runs(const WeightFormat& format) const {
    return formats.empty() || std::ranges::find(formats, format.name) != formats.end();
  }
};

using Catalog = std::vector<CatalogEntry>;

/// Our own paths.
const Catalog& catalog();

/// Null where the catalog has no such pair.
const CatalogEntry* find_entry(const Catalog& entries, Operation operation,
                               const std::string& path);

/// Why this machine cannot run the path at all. `device` may be null.
SkipReason path_skip_reason(const CatalogEntry& entry, const DeviceInfo* device);

/// Why a path that is available cannot run this case.
SkipReason case_skip_reason(const CatalogEntry& entry, const Case& id, const DeviceInfo* device);

/// The cases that an entry has for one shape: each way to hand over weights, staged and in place.
/// It has none of a format that it does not run.
std::vector<Case> matvec_cases(const CatalogEntry& entry, const Shape& shape);

/// Allocates the case's data and builds its executor. Trials of one shape that are alive together
/// share their problem. Throws InputError for a case with a skip reason, and DeviceError.
std::unique_ptr<Trial> prepare_trial(const CatalogEntry& entry, const Case& named,
                                     const DevicePtr& device);

}  // namespace breakeven
