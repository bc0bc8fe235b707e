// breakeven time-model: a model in the user's ONNX Runtime or llama.cpp.
#include <fmt/format.h>

#include <fstream>
#include <memory>

#include "bench/user/data_file.h"
#include "bench/user/llama_bench.h"
#include "breakeven/error.h"
#include "cli/model_options.h"
#include "cli/time_python.h"
#include "support/files.h"
#include "support/host.h"
#include "support/input/text.h"
#include "support/process/temporary_folder.h"

namespace breakeven {
namespace {

struct ModelRequest {
  std::string file;
  std::vector<std::string> data;
  std::optional<std::int64_t> cores;
  std::string llama_bench = "llama-bench";
  std::vector<std::string> llama_flags;
  PythonSweep sweep;
};

void refuse_model_flags(const Command& command, std::initializer_list<const char*> flags,
                        const char* kind) {
  for (const char* flag : flags) {
    if (command.given(flag))
      throw InputError(fmt::format("{} goes only with {} model", flag, kind));
  }
}

int time_gguf(const ModelRequest& request) {
  const SweepFlags& flags = request.sweep.flags;
  LlamaRequest llama{request.llama_bench,
                     request.file,
                     request.llama_flags,
                     work_name(request.file),
                     SizeRange(flags.sizes.empty() ? "1..512" : flags.sizes),
                     flags.quick};
  if (request.cores) llama.flags.insert(llama.flags.end(), {"-t", std::to_string(*request.cores)});
  check_llama_request(llama);
  const RunFolder files(flags.folder_for(llama.name, "llama.cpp"));
  ResultsLog log;
  log.describe({{"breakeven_version", BREAKEVEN_VERSION}});
  log.mirror_to(files.partial_file());
  const bool worked = time_llama(llama, log);
  return save_and_answer(log, files, !worked, flags);
}

// Python reads .npy, .bin and .raw itself. Text goes through the reader that time-kernel uses.
std::string data_for_python(const std::string& use, const std::filesystem::path& copy) {
  const std::size_t equals = use.find('=');
  if (equals == std::string::npos) throw InputError(fmt::format("--data {}: give NAME=FILE", use));
  const std::filesystem::path file = use.substr(equals + 1);
  if (is_among(file.extension().string(), {".npy", ".bin", ".raw"})) return use;
  write_file_atomically(copy, read_array_file(file, *user::ElementType::named("double")));
  return use.substr(0, equals + 1) + copy.string();
}

int time_onnx(const ModelRequest& request) {
  const TemporaryFolder scratch;
  const auto cores =
      std::min<std::int64_t>(allowed_cores(), request.cores.value_or(allowed_cores()));
  PythonSweep sweep = request.sweep;
  sweep.words.insert(sweep.words.end(), {"--onnx=" + request.file, fmt::format("--cores={}", cores),
                                         "--scratch=" + scratch.path().string()});
  for (const std::string& use : request.data) {
    const auto copy = scratch.path() / fmt::format("{}.doubles", sweep.words.size());
    sweep.words.push_back("--data=" + data_for_python(use, copy));
  }
  return sweep.run({.name = work_name(request.file),
                    .cpu_side = "The CPU",
                    .offload_side = "The provider",
                    .path_by_path = true});
}

int time_model(const ModelRequest& request, const Command& command) {
  const InterruptCatcher interrupt;  // Ctrl-C must not leave a temporary folder behind.
  if (request.cores) checked_count("--cores", *request.cores);
  std::array<char, 4> magic{};
  std::ifstream file(request.file, std::ios::binary);
  if (!file || std::filesystem::is_directory(request.file))
    throw InputError(fmt::format("cannot read the model {}", request.file));
  file.read(magic.data(), magic.size());
  if (std::string_view(magic.data(), magic.size()) == "GGUF" || request.file.ends_with(".gguf")) {
    refuse_model_flags(
        command, {"--over", "--dim", "--provider", "--data", "--python", "--tolerance"}, "an ONNX");
    return time_gguf(request);
  }
  refuse_model_flags(command, {"--llama-bench", "llama-flags"}, "a GGUF");
  return time_onnx(request);
}

}  // namespace

void add_time_model(Command parent) {
  const auto request = std::make_shared<ModelRequest>();
  Command command = parent.subcommand(
      "time-model", "Time your model on the CPU and the GPU, in your ONNX Runtime or llama.cpp",
      {"breakeven time-model model.onnx --quick",
       "breakeven time-model model.onnx --over batch --dim tokens=128 --provider cuda",
       "breakeven time-model model.gguf -- -ngl 20 -ncmoe 30"});
  command.option("model", request->file, "An ONNX or GGUF file", Command::Need::required);
  command.option("llama-flags", request->llama_flags, "After --: your own flags for llama-bench");
  PythonSweep& sweep = request->sweep;
  sweep.pass_on(command, "--over", "NAME",
                "The open size to sweep (default: the one that is no batch, or else the batch)");
  sweep.pass_on(command, "--dim", "NAME=N", "The value of another open size");
  sweep.pass_on(command, "--provider", "NAME", "A GPU provider, such as cuda (default: all)");
  command.repeated(
      "--data", "NAME=FILE",
      [&data = request->data](const std::string& use) { data.push_back(use); },
      "An input's values, as text, .npy or .bin (default: made up)");
  command.option("--cores", request->cores, "The most threads of the CPU side");
  command.option("--llama-bench", request->llama_bench,
                 "Your llama-bench (default: the one on PATH)");
  sweep.declare(command, "from 1 while time allows; 1..512 tokens for GGUF");
  command.action([request, command] { return time_model(*request, command); });
}

}  // namespace breakeven
