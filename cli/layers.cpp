// breakeven layers: an ONNX model as a workload file.
#include <fmt/format.h>

#include <memory>

#include "breakeven/error.h"
#include "cli/command.h"
#include "cli/model_options.h"
#include "support/input/text.h"
#include "support/own_files.h"
#include "workloads/onnx/model_file.h"

namespace breakeven {
namespace {

void add_model_size(const std::string& text, ModelSizes& sizes) {
  const std::size_t sign = text.rfind('=');
  if (sign == std::string::npos) {
    throw InputError(fmt::format("{} is not NAME=N, as in sequence_length=128", excerpt(text)));
  }
  const auto size = decimal_number<std::int64_t>(text.substr(sign + 1));
  if (size < 0 || size > Shape::max_dimension) {
    throw InputError(fmt::format("a size must be from 0 to the limit of {}, not {}",
                                 Shape::max_dimension, size));
  }
  sizes[text.substr(0, sign)] = size;
}

}  // namespace

void add_layers(Command parent) {
  struct Options {
    std::string model;
    ModelSizes sizes;
    std::optional<double> rate;
    std::string output;
  };
  const auto options = std::make_shared<Options>();
  Command command = parent.subcommand(
      "layers", "Print an ONNX model's layers as a workload file, to check or edit",
      {"breakeven layers model.onnx",
       "breakeven layers model.onnx --dim sequence_length=128 --rate 50 -o layers.csv"});
  command.option("model", options->model, "The .onnx file; its external data need not be there",
                 Command::Need::required);
  command.repeated(
      "--dim", "NAME=N",
      [options](const std::string& text) { add_model_size(text, options->sizes); },
      "The value of a symbolic size (default: 1); repeat it for others");
  command.option("--rate", options->rate, "Passes through the model a second, to judge real time");
  command.option("-o,--output", options->output, "The file to write (default: standard output)");
  command.action([options] {
    if (options->rate && *options->rate <= 0) throw InputError("--rate must be above 0");
    const std::string text = model_as_csv(options->model, options->sizes, options->rate);
    if (options->output.empty()) {
      fmt::print("{}", text);
    } else {
      write_own_file(options->output, FileKind::layers, text);
    }
    return 0;
  });
}

}  // namespace breakeven
