#include "kernels/cpu/paths.h"

#include <fmt/format.h>

#include "breakeven/error.h"
#include "kernels/cpu/one_core.h"
#include "kernels/cpu/threads.h"
#include "kernels/operator_trial.h"
#include "kernels/random.h"

namespace breakeven {
namespace {

// The floor under cpu_simd: one core only reads.
// The values are 1, 0 and -1 at random, so that their sum is exact in any order.
class CpuReadTrial final : public Trial {
 public:
  explicit CpuReadTrial(std::int64_t bytes) : values_((bytes + sizeof(float) - 1) / sizeof(float)) {
    Random random(1);
    for (float& value : values_) {
      value = static_cast<float>(random.bits() % 3) - 1;
      expected_ += value;
    }
  }

  void run() override { sum_ = add_up_(values_.data(), values_.size()); }

  void check() override {
    run();
    if (sum_ == expected_) return;
    throw WrongAnswer(fmt::format("wrong answer: the sum is {}, not {}", sum_, expected_));
  }

 private:
  decltype(CpuKernels::sum) add_up_ = table_for<CpuKernels>(best_set()).sum;
  Floats values_;
  double expected_ = 0;
  float sum_ = 0;
};

}  // namespace

void add_cpu_paths(Catalog& entries) {
  for (const Operation operation : {Operation::dense, Operation::sparse}) {
    const auto add = [&](const std::string& path, HostFactory make,
                         const std::vector<std::string_view>& formats) -> CatalogEntry& {
      CatalogEntry& entry = entries.emplace_back(host_entry(operation, path, std::move(make)));
      entry.formats = formats;
      return entry;
    };
    const auto add_set = [&](InstructionSet set, const std::vector<std::string_view>& formats) {
      const std::string name = set_name(set);
      const auto make = [set](const Matrix& matrix) { return make_simd_executor(matrix, set); };
      add("cpu_" + name, make, formats).needs = [set, name](const DeviceInfo*) {
        return has_set(set) ? SkipReason() : "this processor does not have " + name;
      };
    };
    add("cpu_scalar", make_scalar_executor, every_format);
    add("cpu_lpcnet", make_lpcnet_executor, {"float32", "int8"});
    for (const bool fused : {true, false}) {
      const auto make = [fused](const Matrix& matrix) { return make_lpcnet_build(matrix, fused); };
      add(fused ? "cpu_lpcnet_fma" : "cpu_lpcnet_no_fma", make, {"float32"});
    }
    add(
        "cpu_simd", [](const Matrix& matrix) { return make_simd_executor(matrix); }, every_format);
    for (const InstructionSet set : all_instruction_sets) add_set(set, every_format);
    for (const InstructionSet set : dot_product_sets) add_set(set, {"int8"});
    entries.push_back(
        {.operation = operation,
         .path = "cpu_threads",
         .make = MatvecFactory([](const Matrix& matrix, const Case& id, const DevicePtr&) {
           return make_threads_executor(matrix, id.cores);
         }),
         .formats = every_format});
  }
  entries.push_back(
      {Operation::read_memory, "cpu_simd", ProbeFactory([](const Case& id, const DevicePtr&) {
         return std::make_unique<CpuReadTrial>(id.bytes);
       })});
  for (const Operation operation : {Operation::relu, Operation::sigmoid}) {
    for (const char* path : {"cpu_simd", "cpu_threads"})
      entries.push_back({operation, path, ProbeFactory(make_host_operator_trial)});
  }
}

CatalogEntry host_entry(Operation operation, const std::string& path, HostFactory make) {
  return {operation, path,
          MatvecFactory([make = std::move(make)](const Matrix& matrix, const Case&,
                                                 const DevicePtr&) { return make(matrix); })};
}

}  // namespace breakeven
