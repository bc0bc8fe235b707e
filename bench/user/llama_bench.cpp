#include "bench/user/llama_bench.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <utility>

#include "breakeven/error.h"
#include "support/files.h"
#include "support/input/text.h"
#include "support/process/temporary_folder.h"

namespace breakeven {
namespace {

constexpr const char* llama_threshold_name = "GGML_OP_OFFLOAD_MIN_BATCH";
constexpr std::int64_t default_threshold = 32;

double us_under_threshold(const SizeAnswer& answer, std::int64_t threshold, std::int64_t tokens) {
  return fastest_at(answer.curves, tokens >= threshold, static_cast<double>(tokens))->time_us;
}

// One threshold cannot follow several crossings. It takes the one with the least mean of the time's
// logarithm, in which each doubling of the tokens counts the same.
std::int64_t best_threshold(const SizeAnswer& answer) {
  const std::int64_t last = answer.sizes.back().n;
  std::vector<std::int64_t> candidates = {last + 1};
  if (answer.break_even) candidates.push_back(std::llround(answer.break_even->at));
  for (const Crossing& crossing : answer.crossings) {
    if (crossing.offload_wins) candidates.push_back(std::llround(crossing.at));
  }
  return std::ranges::min(candidates, {}, [&](std::int64_t threshold) {
    double sum = 0;
    for (std::int64_t tokens = answer.sizes.front().n; tokens <= last; ++tokens)
      sum += std::log(us_under_threshold(answer, threshold, tokens)) / static_cast<double>(tokens);
    return sum;
  });
}

// Empty where it has one. Both sides run the same code wherever nothing is uploaded.
std::string why_no_effect(const SizeAnswer& answer) {
  const auto first_unlike = std::ranges::find_if(answer.sizes, [](const SizeResult& size) {
    return size.verdict != Verdict::too_close && std::abs(std::log(size.speedup())) > 0.15;
  });
  if (first_unlike - answer.sizes.begin() < 4 || answer.sizes.front().n > 8) return "";
  if (first_unlike == answer.sizes.end())
    return "both sides take the same time, as they do when every layer is on the GPU";
  if (first_unlike->n < default_threshold) return "";
  return "both sides take the same time below 32 tokens, as in an older build that ignores it";
}

// The value to set and what the default costs, or why no value has an effect. Empty without a GPU.
ContextKeys llama_threshold_notes(const SizeAnswer& answer) {
  if (answer.verdict == Verdict::no_gpu || !answer.best_offload) return {};
  const std::string next_step = fmt::format("note:{}", size_note::next_step);
  if (const std::string why = why_no_effect(answer); !why.empty())
    return {{next_step, fmt::format("{} has no effect here: {}.", llama_threshold_name, why)}};
  const std::int64_t threshold = best_threshold(answer);
  std::pair<double, std::int64_t> worst = {1, 0};
  for (std::int64_t tokens = answer.sizes.front().n; tokens <= answer.sizes.back().n; ++tokens) {
    worst = std::max(worst, {us_under_threshold(answer, default_threshold, tokens) /
                                 us_under_threshold(answer, threshold, tokens),
                             tokens});
  }
  const std::string cost =
      worst.first < 1.05 ? "The default of 32 costs under 5% at these sizes."
                         : fmt::format("The default of 32 is up to {:.2f}x slower, at tokens = {}.",
                                       worst.first, worst.second);
  const char* remark = threshold > answer.sizes.back().n ? ", which uploads at none of these sizes"
                       : answer.crossings.size() > 1     ? ", the best that one threshold can do"
                                                         : "";
  const std::string figure = "note:" + size_note::figure;
  return {
      {next_step, fmt::format("{} Set {}={}{}.", cost, llama_threshold_name, threshold, remark)},
      {figure + "min_batch", std::to_string(threshold)},
      {figure + "default_slowdown", fmt::format("{:.3f}", worst.first)}};
}

bool has_llama_flag(const LlamaRequest& request, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(request.flags,
                             [&](const std::string& flag) { return is_among(flag, names); });
}

class LlamaRun {
 public:
  LlamaRun(const LlamaRequest& request, ResultsLog& log) : request_(&request), log_(&log) {}

  // Throws where llama-bench fails. The log keeps the rows that it has printed.
  void measure(const std::set<std::int64_t>& sizes) {
    sizes_ = sizes;
    seen_.clear();
    const std::string out = scratch_.path() / "out";
    const std::string err = scratch_.path() / "err";
    for (const std::string& file : {out, err}) write_file_atomically(file, "");
    Child child([&](const Channel& channel) {
      setpgid(0, 0);
      fcntl(channel.descriptor(), F_SETFD, 0);  // While it is open, waiting takes no CPU time.
      dup2(open(out.c_str(), O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
      dup2(open(err.c_str(), O_WRONLY | O_CLOEXEC), STDERR_FILENO);
      // With 1, the output layer would be uploaded too, though it takes only the last token.
      setenv(llama_threshold_name, "2", 1);
      channel.send(exec_command(command()));
      return 127;
    });
    follow(child, out);
    if (seen_.size() == 2 * sizes.size() || !has_offload_) return;
    const std::string sentence =
        fmt::format("llama-bench {} after {} of {} tests{}", child.cause_of_end(), seen_.size(),
                    2 * sizes.size(), complaint(trimmed(read_file(err))));
    if (log_->records().empty()) throw InputError(sentence);
    throw std::runtime_error(sentence);
  }

 private:
  // After a bad flag it prints its whole usage.
  static std::string complaint(std::string_view lines) {
    const std::size_t start = lines.rfind('\n', lines.rfind("error")) + 1;
    const std::string_view line = lines.substr(start, lines.find('\n', start) - start);
    return line.empty() ? "" : ": " + printable(line.substr(0, 300));
  }

  [[nodiscard]] int repetitions() const { return request_->quick ? 3 : 5; }

  [[nodiscard]] std::vector<std::string> command() const {
    const std::string batch =
        std::to_string(std::max<std::int64_t>(512, request_->range.sizes.back()));
    std::vector<std::string> words = {request_->program, "-m", request_->model};
    append(words, {"-p", fmt::format("{}", fmt::join(sizes_, ",")), "-n", "0"});
    append(words, {"-b", batch, "-ub", batch, "-nopo", "1,0"});
    append(words, {"-r", std::to_string(repetitions()), "-o", "jsonl"});
    // Its own default puts every layer on the GPU, where nothing is uploaded for a batch.
    if (!has_llama_flag(*request_, {"-ngl", "--n-gpu-layers", "-ncmoe", "--n-cpu-moe", "-ot",
                                    "--override-tensor", "-fitt", "--fit-target"}))
      append(words, {"-ngl", "0"});
    append(words, request_->flags);
    return words;
  }

  // A model may load for minutes, so it has hung only where it is idle too, or for far longer.
  void follow(Child& child, const std::string& out) {
    const double patience = hang_seconds(60);
    std::size_t taken = 0;
    double waited = 0;
    double idle = 0;
    double cpu_seconds = 0;
    while (!child.ended() && has_offload_) {
      if (const auto reason = child.poll())
        throw InputError(*reason +
                         "; install llama.cpp, or name its llama-bench with --llama-bench");
      const std::string text = read_file(out);
      for (std::size_t end = 0; (end = text.find('\n', taken)) != std::string::npos;
           taken = end + 1) {
        if (text[taken] == '{') add_row(nlohmann::json::parse(text.substr(taken, end - taken)));
        waited = idle = 0;
      }
      if (interrupt_.caught()) throw std::runtime_error("The run was interrupted.");
      if (const double used = child.cpu_seconds(); used > cpu_seconds + 0.02 * patience) {
        cpu_seconds = used;
        idle = 0;
      }
      waited += poll_seconds;
      idle += poll_seconds;
      if (idle > patience + longest_seconds_ || waited > 20 * (patience + longest_seconds_))
        throw std::runtime_error(fmt::format("llama-bench hung (no answer for {:.0f} s)", waited));
    }
  }

  void add_row(const nlohmann::json& row) {
    const nlohmann::json& stays = row.at("no_op_offload");
    const bool offload = stays == 0 || stays == false;
    const std::int64_t tokens = row.at("n_prompt");
    if (!seen_.emplace(offload, tokens).second)
      throw InputError("give each of llama-bench's flags one value, and no list");
    if (!describe_device(row) && offload) {
      has_offload_ = false;
      return;
    }
    const Case id{.operation = Operation::user,
                  .path = offload ? "llama_upload" : "cpu_llama",
                  .user = {request_->name, tokens}};
    const std::vector<double> samples_ns = row.at("samples_ns");
    for (const double ns : samples_ns) log_->add(id, {.real_us = ns / 1e3}, true);
    const double seconds = log_->records().at(id).median_us() * 1e-6 * (repetitions() + 1);
    longest_seconds_ = std::max(longest_seconds_, seconds);
    if (seen_.size() == 1) tell_duration(seconds / static_cast<double>(tokens));
  }

  // The host's time grows less than its tokens do, and the upload is taken to be no slower.
  void tell_duration(double seconds_a_token) const {
    const double seconds = 2 * seconds_a_token * std::accumulate(sizes_.begin(), sizes_.end(), 0.0);
    fmt::print(stderr, "llama-bench: {} tests, expected to take up to about {:.0f} {}\n",
               2 * sizes_.size(), std::ceil(seconds < 120 ? seconds : seconds / 60),
               seconds < 120 ? "s" : "minutes (--sizes or --quick takes less)");
  }

  // Whether a batch can be uploaded at all.
  bool describe_device(const nlohmann::json& row) {
    const std::string device = row.value("gpu_info", "");
    const std::string back_ends = row.value("backends", "");
    const bool is_opencl = back_ends.find("OpenCL") != std::string::npos;
    const bool is_software =
        std::ranges::any_of(std::array{"llvmpipe", "SwiftShader"},
                            [&](auto name) { return device.find(name) != std::string::npos; });
    const bool uploads = !device.empty() && !is_opencl;
    log_->describe({{"cpu", row.value("cpu_info", "")},
                    {"device", device},
                    {"device_type", !uploads      ? "none"
                                    : is_software ? "cpu"
                                                  : "gpu"}});
    if (uploads) return true;
    log_->note(
        size_note::next_step,
        fmt::format("{} has no effect here: {}.", llama_threshold_name,
                    is_opencl ? "llama.cpp's OpenCL back end never uploads weights for a batch"
                              : "this llama.cpp finds no GPU"));
    return false;
  }

  const LlamaRequest* request_;
  ResultsLog* log_;
  InterruptCatcher interrupt_;
  TemporaryFolder scratch_;
  std::set<std::int64_t> sizes_;
  std::set<std::pair<bool, std::int64_t>> seen_;
  double longest_seconds_ = 0;
  bool has_offload_ = true;
};

}  // namespace

void check_llama_request(const LlamaRequest& request) {
  if (request.range.sizes.front() < 2 || request.range.sizes.back() > 65536)
    throw InputError("--sizes: a batch has 2 to 64K tokens");
  if (has_llama_flag(request, {"-p", "--n-prompt", "-b", "--batch-size", "-ub", "--ubatch-size"}))
    throw InputError("the micro-batch is the size that is swept: use --sizes 2..2048 for -ub 2048");
  if (has_llama_flag(request, {"-m", "--model", "-n", "--n-gen", "-pg", "-nopo", "--no-op-offload",
                               "-o", "--output", "-r", "--repetitions"}))
    throw InputError("time-model sets llama-bench's -m, -n, -pg, -nopo, -o and -r itself");
}

bool time_llama(const LlamaRequest& request, ResultsLog& log) {
  log.note(size_note::size_name, "tokens");
  log.note(size_note::runtime, "the upload");
  log.note(size_note::assumed + "flags",
           request.flags.empty()
               ? "Every weight stays on the host (-ngl 0); give your own flags after --."
               : fmt::format("llama.cpp runs with {}.", fmt::join(request.flags, " ")));
  log.note(size_note::left_out + "check", "llama-bench gives no outputs, so none was checked.");
  try {
    LlamaRun run(request, log);
    fmt::print(stderr, "llama-bench is loading the model\n");
    std::set<std::int64_t> sizes(request.range.sizes.begin(), request.range.sizes.end());
    double looked_at = 0;
    // A first start also compiles kernels, and its uploads may be twice as slow as later ones.
    for (int start = 0; start < (request.quick ? 1 : 4) && !sizes.empty(); ++start) {
      run.measure(std::exchange(sizes, {}));
      const SizeAnswer answer = answer_so_far(log).value();
      log.describe(llama_threshold_notes(answer));
      const std::vector<Crossing>& crossings = answer.crossings;
      if (crossings.empty() || std::abs(crossings[0].at - looked_at) < 0.15 * looked_at) break;
      looked_at = crossings[0].at;
      for (const Crossing& crossing : crossings) {
        const std::vector<std::int64_t> near = request.range.near(crossing.at, 2);
        for (std::size_t i = 0; i < near.size(); i += near.size() / 10 + 1) sizes.insert(near[i]);
      }
      if (!sizes.empty() && request.range.holds(default_threshold)) sizes.insert(default_threshold);
    }
    return true;
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    const bool is_json = dynamic_cast<const nlohmann::json::exception*>(&error) != nullptr;
    const std::string sentence =
        (is_json ? "llama-bench printed what is no row of its results: " : "") +
        printable(error.what());
    fmt::print(stderr, "breakeven: {}\n", sentence);
    log.note(size_note::failure, sentence);
    return false;
  }
}

}  // namespace breakeven
