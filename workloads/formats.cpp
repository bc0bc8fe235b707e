#include "workloads/formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "breakeven/error.h"
#include "support/files.h"

namespace breakeven {

std::vector<const WeightFormat*> formats_by_work(const Workload& workload) {
  std::map<const WeightFormat*, double> work;
  for (const Layer& layer : workload.layers) {
    work[&layer.shape.format()] +=
        static_cast<double>(layer.shape.nonzeros()) * layer.shape.batch() * layer.calls_per_second;
  }
  std::vector<const WeightFormat*> formats;
  formats.reserve(work.size());
  for (const auto& item : work) formats.push_back(item.first);
  std::ranges::stable_sort(formats, std::greater(),
                           [&](const WeightFormat* format) { return work.at(format); });
  return formats;
}

Workload with_format(Workload workload, const WeightFormat& format) {
  for (std::size_t i = 0; i < workload.layers.size(); ++i) {
    Layer& layer = workload.layers[i];
    // The frame that is measured has the layers as they were.
    if (&layer.shape.format() != &format) workload.is_lpcnet = false;
    try {
      layer.shape = layer.shape.with_format(format);
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("layer {} ({}): {}", i + 1, printable(layer.name), error.what()));
    }
  }
  return workload;
}

std::string block_text(const WeightFormat& format) {
  return fmt::format("{}x{}", format.block_rows, format.block_cols);
}

}  // namespace breakeven
