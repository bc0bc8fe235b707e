// A model file on disk, turned into a workload.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "breakeven/error.h"
#include "model/io/results.h"
#include "support/files.h"
#include "support/input/text.h"
#include "support/process/forked.h"
#include "support/require.h"
#include "workloads/onnx/model_layers.h"

namespace breakeven {
namespace {

constexpr double model_hang_seconds = 60;

// Empty for a pipe, whose bytes can be read only once.
std::string first_bytes(const std::string& file) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return {};
  std::string bytes(256, '\0');
  std::ifstream stream(file, std::ios::binary);
  bytes.resize(stream.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

std::string extension_of(const std::string& file) {
  return letters_and_digits(std::filesystem::path(file).extension().string());
}

// What the file is and how to get ONNX from it, or nothing.
std::string_view other_format(const std::string& file, std::string_view start) {
  using namespace std::string_view_literals;
  const auto has_at = [&](std::size_t offset, std::string_view text) {
    return start.size() >= offset && start.substr(offset).starts_with(text);
  };
  if (has_at(0, "GGUF")) {
    return "a GGUF file, which has weights but no graph; measure it in llama.cpp: breakeven "
           "time-model FILE";
  }
  if (has_at(4, "ORTM"))
    return "a file in ONNX Runtime's own format (.ort); name the .onnx file that it was made from";
  if (has_at(4, "\0\0\0\0{"sv)) {
    return "a safetensors file, which has weights but no graph; export its model: optimum-cli "
           "export onnx --model FOLDER OUT, or torch.onnx.export(model, inputs, \"model.onnx\")";
  }
  const bool named_so = is_among(extension_of(file), {"pt", "pth", "pt2", "ckpt", "bin"});
  if ((has_at(0, "PK\3\4") && (named_so || start.find("data.pkl") != start.npos)) ||
      has_at(0, "\x80\x02\x8A\x0A") || (named_so && has_at(0, "\x80"))) {
    return "a PyTorch file; load it into its model, and call torch.onnx.export(model, inputs, "
           "\"model.onnx\")";
  }
  if (has_at(4, "TFL3")) {
    return "a TensorFlow Lite file; convert it: python -m tf2onnx.convert --tflite FILE --output "
           "model.onnx";
  }
  if (has_at(0, "version https://git-lfs")) {
    return "a Git LFS pointer; fetch the file itself with git lfs pull";
  }
  return {};
}

// Only the pages that are looked at are read. The mapping lasts as long as the process.
std::string_view mapped(const std::string& file) {
  const auto size = std::filesystem::file_size(file);
  if (size == 0) return {};
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw InputError(std::strerror(errno));
  const void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (start == MAP_FAILED) throw InputError(std::strerror(errno));
  close(descriptor);
  return {static_cast<const char*>(start), size};
}

}  // namespace

bool is_model_file(const std::string& file) {
  // A model starts with its first field, the format's version. No text starts with a backspace.
  const std::string start = first_bytes(file);
  return extension_of(file) == "onnx" || start.starts_with('\x08') ||
         !other_format(file, start).empty();
}

WorkloadSweep load_model(const std::string& file, const ModelOptions& options) try {
  std::error_code cause;
  const bool is_file = std::filesystem::is_regular_file(file, cause);
  require(is_file, "{}",
          cause ? cause.message() : "this is a folder or a pipe; name the .onnx file");
  const std::string_view format = other_format(file, first_bytes(file));
  require(format.empty(), "this is {}", format);
  // It sends the open size's name, and then each size with its workload.
  const auto read = [&](const Parent& parent) {
    const WorkloadSweep sweep = read_model(mapped(file), options);
    parent.send(printable(sweep.open_size) + '\n');
    for (const auto& [size, workload] : sweep.by_size)
      parent.send(fmt::format("{} {}\n", size, workload_record(workload)));
    return 0;
  };
  const ForkedOutcome outcome = run_forked(read, model_hang_seconds);
  if (outcome.interrupted) throw std::runtime_error("interrupted");
  require(outcome.death.empty(), "the model may be damaged: its reader {}", outcome.death);
  WorkloadSweep sweep;
  std::istringstream lines(outcome.output);
  std::getline(lines, sweep.open_size);
  std::int64_t size = 0;
  for (std::string record; std::getline(lines >> size, record);) {
    Workload& workload = sweep.by_size[size] = parse_workload_record(record, "its reader");
    workload.name = printable(std::filesystem::path(file).stem().string());
  }
  return sweep;
} catch (const InputError& error) {
  throw InputError(fmt::format("{}: {}", file, error.what()));
}

}  // namespace breakeven
