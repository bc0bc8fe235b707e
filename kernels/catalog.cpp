#include "kernels/catalog.h"

#include "breakeven/kernels.h"
#include "cases/operation.h"
#include "kernels/cpu/paths.h"
#include "kernels/fork_guard.h"
#include "kernels/int8_scaling.h"
#include "kernels/lpcnet/paths.h"
#include "kernels/matvec_trial.h"
#include "kernels/network/network_trial.h"
#include "kernels/network/paths.h"
#include "kernels/opencl/paths.h"
#include "support/require.h"

namespace breakeven {
namespace {

// A timed network's layers are made to fit each other, so their common batch can always be streams.
Case with_batch_as_streams(Case id) {
  const int common = id.network.workload ? common_batch(*id.network.workload, id.streams) : 1;
  if (common == 1) return id;
  id.network.workload = std::make_shared<const Workload>(divided_by(*id.network.workload, common));
  id.streams *= common;
  return id;
}

// That of a caller's network can where no output is repeated or cut, which would mix its items.
std::pair<Stack, Case> callers_network(const std::vector<NetworkLayer>& layers, int streams) {
  Stack stack = stack_of(layers);
  require(streams >= 1, "streams must be at least 1, not {}", streams);
  const Case given = network_case("", network_id("own", stack.workload()), streams);
  for (std::size_t call = 0; call < stack.calls(); ++call) {
    if (stack.passed_floats(call) != stack.shape(call).output_floats()) return {stack, given};
  }
  const Case id = with_batch_as_streams(given);
  for (std::size_t i = 0; i < stack.layers.size(); ++i) {
    stack.layers[i].matrix.shape = id.network.workload->steps[i].shape;
  }
  return {stack, id};
}

SkipReason own_skip_reason(const CatalogEntry& entry, const Case& id, const DeviceInfo* device) {
  for (const WeightFormat* format : formats_of(id)) {
    if (!entry.runs(*format)) return fmt::format("it has no {} weights", format->name);
  }
  if (id.weights == Weights::each_call && !entry.each_call) return "it has only weights:once";
  if (id.io == Io::in_place && !entry.in_place) return "it has no memory to share in place";
  if (id.working_set != 0 && entry.traits().persistent) return "it holds only one matrix";
  if (id.shape && id.shape->stride() < id.shape->rows() && entry.traits().blas) {
    return "BLAS refuses a stride below the rows";
  }
  if (id.shape && weight_copies(id) > max_weight_copies) {
    return fmt::format("its working set is over the limit of {} copies", max_weight_copies);
  }
  return entry.refuses ? entry.refuses(id, device) : "";
}

SkipReason any_skip_reason(const CatalogEntry& entry, const Case& id, const Device* device) {
  const DeviceInfo* info = device != nullptr ? &device->info() : nullptr;
  const SkipReason skip_reason = path_skip_reason(entry, info);
  return skip_reason.empty() ? own_skip_reason(entry, id, info) : skip_reason;
}

void require_runnable(const CatalogEntry& entry, const Case& id, const DevicePtr& device) {
  const SkipReason skip_reason = any_skip_reason(entry, id, device.get());
  if (!skip_reason.empty()) throw InputError(fmt::format("{}: {}", case_name(id), skip_reason));
}

std::vector<std::string> paths_for(Case id, const Device* device) {
  std::vector<std::string> paths;
  for (const CatalogEntry& entry : catalog()) {
    id.path = entry.path;
    if (entry.operation == id.operation && any_skip_reason(entry, id, device).empty()) {
      paths.push_back(entry.path);
    }
  }
  return paths;
}

// Throws InputError where a caller's case cannot run.
template <typename Factory>
const Factory& factory_for(const Case& id, const DevicePtr& device) {
  require(id.cores >= 0, "cores must not be negative, as {} is", id.cores);
  const CatalogEntry* entry = find_entry(catalog(), id.operation, id.path);
  require(entry != nullptr, "{} has no path '{}'", operation_name(id), id.path);
  require_runnable(*entry, id, device);
  if (is_offload(id.path)) claim_driver();
  return std::get<Factory>(entry->make);
}

}  // namespace

const Catalog& catalog() {
  static const Catalog entries = [] {
    Catalog all;
    add_cpu_paths(all);
    add_opencl_paths(all);
    add_frame_paths(all);
    add_network_paths(all);
    return all;
  }();
  return entries;
}

const CatalogEntry* find_entry(const Catalog& entries, Operation operation,
                               const std::string& path) {
  const auto found = std::ranges::find_if(entries, [&](const CatalogEntry& entry) {
    return entry.operation == operation && entry.path == path;
  });
  return found == entries.end() ? nullptr : &*found;
}

SkipReason path_skip_reason(const CatalogEntry& entry, const DeviceInfo* device) {
  if (is_offload(entry.path) && device == nullptr) return "there is no device";
  return entry.needs ? entry.needs(device) : "";
}

SkipReason case_skip_reason(const CatalogEntry& entry, const Case& id, const DeviceInfo* device) {
  return own_skip_reason(entry, with_batch_as_streams(id), device);
}

std::vector<Case> matvec_cases(const CatalogEntry& entry, const Shape& shape) {
  std::vector<Case> cases;
  if (entry.operation != matvec_case("", shape).operation || !entry.runs(shape.format()))
    return cases;
  for (const Io io : {Io::staged, Io::in_place}) {
    if (io == Io::in_place && !entry.in_place) continue;
    cases.push_back(matvec_case(entry.path, shape, Weights::once, io));
    if (entry.each_call) cases.push_back(matvec_case(entry.path, shape, Weights::each_call, io));
  }
  return cases;
}

std::unique_ptr<Trial> prepare_trial(const CatalogEntry& entry, const Case& named,
                                     const DevicePtr& device) {
  const Case id = with_batch_as_streams(named);
  require_runnable(entry, id, device);
  if (const auto* make = std::get_if<MatvecFactory>(&entry.make)) {
    return make_matvec_trial(*make, id, device);
  }
  if (const auto* make = std::get_if<FrameFactory>(&entry.make)) {
    return make_frame_trial(*make, id, device);
  }
  if (const auto* make = std::get_if<NetworkFactory>(&entry.make)) {
    return make_network_trial(*make, id, device);
  }
  return std::get<ProbeFactory>(entry.make)(id, device);
}

std::vector<std::string> runnable_paths(const Shape& shape, const Device* device) {
  return paths_for(matvec_case("", shape), device);
}

std::unique_ptr<Executor> make_executor(const std::string& path, const Matrix& matrix,
                                        const std::shared_ptr<Device>& device, Weights weights,
                                        Io io, int cores) {
  Case id = matvec_case(path, matrix.shape, weights, io);
  id.cores = cores;
  const auto& make = factory_for<MatvecFactory>(id, device);
  check_matrix(matrix);
  auto executor = with_scaling(make(matrix, id, device), matrix, weights);
  return is_offload(path) ? fork_guarded(std::move(executor)) : std::move(executor);
}

std::vector<std::string> runnable_network_paths(const std::vector<NetworkLayer>& layers,
                                                int streams, const Device* device) {
  return paths_for(callers_network(layers, streams).second, device);
}

std::unique_ptr<NetworkExecutor> make_network_executor(const std::string& path,
                                                       const std::vector<NetworkLayer>& layers,
                                                       int streams, const DevicePtr& device,
                                                       int cores) {
  auto [stack, id] = callers_network(layers, streams);
  id.path = path;
  id.cores = cores;
  auto executor = factory_for<NetworkFactory>(id, device)(stack, id, device);
  return is_offload(path) ? fork_guarded(std::move(executor)) : std::move(executor);
}

}  // namespace breakeven
