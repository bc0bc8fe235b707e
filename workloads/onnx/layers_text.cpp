// A model's workload as a workload file.
#include <fmt/format.h>

#include <algorithm>

#include "breakeven/error.h"
#include "cases/workload.h"
#include "support/input/text.h"
#include "workloads/files/layer_reader.h"
#include "workloads/onnx/model_layers.h"

namespace breakeven {

std::string layers_csv(const Workload& pass, std::optional<double> passes_per_second) {
  std::string text =
      fmt::format("name,op,rows,cols,batch,dtype,tensor_bytes,upload_bytes,download_bytes,{}\n",
                  passes_per_second ? "calls_per_second,period_ms" : "calls_per_pass");
  const auto amount = [](double bytes) { return bytes > 0 ? fmt::format("{:.0f}", bytes) : ""; };
  for (const Step& step : pass.steps) {
    const Shape& shape = step.shape;
    const double calls = step.calls * passes_per_second.value_or(1);
    if (calls < min_calls_per_second || calls > max_calls_per_second) {
      throw InputError(fmt::format("{} would have {:g} calls a second; the limits are {:g} to {:g}",
                                   excerpt(step.name), calls, min_calls_per_second,
                                   max_calls_per_second));
    }
    const std::string dtype = step.weight_bits > 0 ? fmt::format("int{}", step.weight_bits)
                                                   : std::string(shape.format().name);
    text += fmt::format("{},{},{},{},{},{},{},{},{},{:.12g}", name_cell(step.name),
                        name_of(step.op), shape.rows(), shape.cols(), shape.batch(),
                        step.weight_bytes() > 0 ? dtype : "", amount(step.tensor_bytes),
                        amount(step.upload_bytes), amount(step.download_bytes), calls);
    text += passes_per_second ? fmt::format(",{:.12g}\n", 1e3 / *passes_per_second) : "\n";
  }
  const auto add_comment = [&](std::string_view start, std::string sentence) {
    std::ranges::replace(sentence, '"', '\'');
    text += fmt::format("{}{}\n", start, sentence);
  };
  for (const std::string& sentence : pass.assumed) add_comment(assumed_comment, sentence);
  for (const std::string& sentence : pass.left_out) add_comment(left_out_comment, sentence);
  return text;
}

}  // namespace breakeven
