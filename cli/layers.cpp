// breakeven layers: an ONNX model as a workload file.
#include "cli/model_options.h"
#include "support/own_files.h"
#include "support/require.h"
#include "workloads/files/csv_workload.h"

namespace breakeven {

void add_layers(Command parent) {
  struct Options {
    std::string model;
    ModelOptions reading;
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
  declare_dim(command, options->reading.sizes);
  command.repeated(
      "--dtype", "TYPE",
      [options](const std::string& text) { options->reading.dtype = &weight_format(text); },
      "The type of all weights (default: each one's own)");
  command.option("--rate", options->rate, "Passes through the model a second, to judge real time");
  command.option("-o,--output", options->output, "The file to write (default: standard output)");
  command.action([options] {
    require(options->rate.value_or(1) > 0, "--rate must be above 0");
    const Workload pass = load_model(options->model, options->reading).by_size.at(0);
    const std::string text = layers_csv(pass, options->rate);
    if (options->output.empty()) {
      fmt::print("{}", text);
    } else {
      write_own_file(options->output, FileKind::layers, text);
      for (const std::string& sentence : pass.left_out) print_warnings({"left out: " + sentence});
    }
    return 0;
  });
}

}  // namespace breakeven
