#include "kernels/cpu/paths.h"

#include "kernels/cpu/one_core.h"
#include "kernels/cpu/read_memory.h"
#include "kernels/cpu/threads.h"

namespace breakeven {

void add_cpu_paths(Catalog& entries) {
  for (const Operation operation : {Operation::dense, Operation::sparse}) {
    const auto add = [&](const std::string& path, HostFactory make) -> CatalogEntry& {
      return entries.emplace_back(host_entry(operation, path, std::move(make)));
    };
    add("cpu_scalar", make_scalar_executor);
    add("cpu_lpcnet", make_lpcnet_executor);
    add("cpu_simd", [](const Matrix& matrix) { return make_simd_executor(matrix, best_set()); });
    for (const InstructionSet set : all_instruction_sets) {
      const std::string name = set_name(set);
      CatalogEntry& entry = add(
          "cpu_" + name, [set](const Matrix& matrix) { return make_simd_executor(matrix, set); });

      entry.needs = [set, name](const DeviceInfo*) {
        return has_set(set) ? SkipReason() : "this processor does not have " + name;
      };
    }
    entries.push_back({operation, "cpu_threads",
                       MatvecFactory([](const Matrix& matrix, const Case& id, const DevicePtr&) {
                         return make_threads_executor(matrix, id.cores);
                       })});
  }
  entries.push_back(
      {Operation::read_memory, "cpu_simd", ProbeFactory([](const Case& id, const DevicePtr&) {
         return make_cpu_read_trial(id.bytes);
       })});
}

CatalogEntry host_entry(Operation operation, const std::string& path, HostFactory make) {
  return {operation, path,
          MatvecFactory([make = std::move(make)](const Matrix& matrix, const Case&,
                                                 const DevicePtr&) { return make(matrix); })};
}

std::string best_instruction_set() { return set_name(best_set()); }

}  // namespace breakeven
