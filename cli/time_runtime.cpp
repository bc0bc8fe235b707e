// breakeven time-model and time-python: work in the user's ONNX Runtime, llama.cpp or Python.

#include <fstream>
#include <memory>

#include "bench/user/binding.h"
#include "bench/user/llama_bench.h"
#include "cli/model_options.h"
#include "cli/sweep.h"
#include "support/files.h"
#include "support/host.h"
#include "support/input/text.h"
#include "support/process/temporary_folder.h"
#include "support/require.h"

namespace breakeven {
namespace {

/// Timing in the user's Python, where python/serve.py takes bench's place.
struct PythonSweep {
  std::string python = "python3";
  std::optional<double> tolerance;
  /// For serve.py.
  std::vector<std::string> words;
  SweepFlags flags;

  void declare(Command& command, const std::string& default_sizes) {
    command.option("--python", python, "The Python that has your runtime (default: python3)");
    command.option("--tolerance", tolerance, "Allowed relative error (default: by the arithmetic)");
    flags.declare(command, default_sizes);
  }

  /// Declares a flag that serve.py reads. Without `help` it is hidden.
  void pass_on(Command& command, const std::string& flag, const char* form, const char* help) {
    const auto keep = [this, flag](const std::string& use) { words.push_back(flag + '=' + use); };
    command.repeated(flag, form, keep, help);
  }

  [[nodiscard]] int run(SweptWork work) const {
    SizeRange range(flags.sizes.empty() ? "1..64M" : flags.sizes);
    range.is_open = flags.sizes.empty();
    if (tolerance.value_or(0) < 0) throw InputError("--tolerance must not be negative");
    // Loading the user's work may take long, so what can be refused before it is.
    if (!flags.folder.empty()) RunFolder::check(flags.folder, sweep_files);
    const auto program = std::filesystem::read_symlink("/proc/self/exe");
    const auto script = program.parent_path().parent_path() / "share/breakeven/python/serve.py";
    if (!exists(script))
      throw std::runtime_error(script.string() + " is missing; install breakeven again");

    SupervisorOptions options = sweep_time_limits(flags.quick, 0);
    // -u, since the process is killed in the end, and what the user's code printed would be lost.
    options.server = {python,
                      "-B",
                      "-u",
                      script,
                      fmt::format("--seconds={}", options.seconds),
                      "--program=" + program.string()};
    options.server.insert(options.server.end(), words.begin(), words.end());
    if (tolerance) options.server.push_back(fmt::format("--tolerance={}", *tolerance));
    Supervisor supervisor(options);
    ResultsLog& log = supervisor.log();
    log.describe({{"cpu", host_cpu_name()}, {"breakeven_version", BREAKEVEN_VERSION}});
    if (log.context().contains(fmt::format("note:{}", size_note::one_size))) {
      if (!range.is_open) throw InputError("--sizes: the model has no open size to give them to");
      range = SizeRange("1");
    }
    work.repetition_seconds = 0.012;
    return sweep_and_answer(supervisor, work, range, flags);
  }
};

struct ModelRequest {
  std::string file;
  std::vector<std::string> data;
  std::optional<std::int64_t> cores;
  std::string llama_bench = "llama-bench";
  std::vector<std::string> llama_flags;
  PythonSweep sweep;
};

int time_gguf(const ModelRequest& request) {
  const SweepFlags& flags = request.sweep.flags;
  LlamaRequest llama{request.llama_bench,
                     request.file,
                     request.llama_flags,
                     work_name(request.file),
                     SizeRange(flags.sizes.empty() ? "2..512" : flags.sizes),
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
std::string data_for_python(const std::string& use, const std::filesystem::path& copy) try {
  const std::size_t equals = use.find('=');
  if (equals == std::string::npos) throw InputError("give NAME=FILE");
  const std::filesystem::path file = use.substr(equals + 1);
  if (is_among(letters_and_digits(file.extension().string()), {"npy", "bin", "raw"})) return use;
  write_file_atomically(copy, read_array_file(file, *user::ElementType::named("double")));
  return use.substr(0, equals + 1) + copy.string();
} catch (const InputError& error) {
  throw InputError(fmt::format("--data {}: {}", use, error.what()));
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
  require(file && !std::filesystem::is_directory(request.file), "cannot read the model {}",
          request.file);
  file.read(magic.data(), magic.size());
  if (std::string_view(magic.data(), magic.size()) == "GGUF" || request.file.ends_with(".gguf")) {
    for (const char* flag : {"--over", "--dim", "--provider", "--data", "--python", "--tolerance"})
      require(!command.given(flag), "{} goes only with an ONNX model", flag);
    return time_gguf(request);
  }
  for (const char* flag : {"--llama-bench", "llama-flags"})
    require(!command.given(flag), "{} goes only with a GGUF model", flag);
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
  sweep.declare(command, "from 1 while time allows; 2..512 tokens for GGUF");
  command.action([request, command] { return time_model(*request, command); });
}

void add_time_python(Command parent) {
  const auto file = std::make_shared<std::string>();
  const auto sweep = std::make_shared<PythonSweep>();
  Command command = parent.subcommand(
      "time-python", "Find the size from which your Python function for the GPU beats the CPU's",
      {"breakeven time-python work.py --quick",
       "breakeven time-python work.py --sizes 16..1M --python .venv/bin/python"});
  command.option("file", *file, "Defines cpu, gpu, and make(n) for their arguments",
                 Command::Need::required);
  // The socket of `breakeven.compare`, whose own process has the functions.
  sweep->pass_on(command, "--caller", "FD", "");
  sweep->declare(command, "from 1, while time and memory allow");
  command.action([file, sweep] {
    sweep->words.push_back("--functions=" + *file);
    return sweep->run({work_name(*file), "make() or cpu()", "gpu()"});
  });
}

}  // namespace breakeven
