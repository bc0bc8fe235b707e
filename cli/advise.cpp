// breakeven advise: the verdict for one shape, or for a workload.

#include "cli/model_options.h"
#include "report/answer.h"
#include "report/json.h"
#include "report/tables.h"
#include "support/require.h"

namespace breakeven {
namespace {

struct AdviseOptions {
  ProfileOptions profile;
  std::optional<std::int64_t> rows;
  std::optional<std::int64_t> cols;
  std::optional<std::int64_t> stride;
  std::optional<double> density;
  std::optional<std::int64_t> batch;
  std::string workload;
  std::optional<std::int64_t> streams;
  std::optional<std::int64_t> bytes_in;
  std::optional<std::int64_t> bytes_out;
  std::optional<double> cpu_us;
  std::optional<double> kernel_us;
  std::optional<double> operator_us;
  bool json = false;
  bool verbose = false;
};

Shape asked_shape(const AdviseOptions& options) {
  require(options.rows && options.cols,
          "give a shape with --rows and --cols, or a --workload, or --bytes-in and --cpu-us (see "
          "--help)");
  require(options.profile.period_us == 0, "--period goes with --workload");
  require(!options.streams, "--streams goes with --workload; for a shape use --batch");
  require(!options.stride || !options.density,
          "--stride is for a dense matrix and --density for a sparse one; give one");
  // As in a workload file, a matrix with all of its blocks is dense.
  const bool sparse = options.density && *options.density != 1;
  const Shape shape =
      sparse ? Shape::sparse(*options.rows, *options.cols, *options.density)
             : Shape::dense(*options.rows, *options.cols, options.stride.value_or(*options.rows));
  return shape.with_batch(options.batch.value_or(1)).with_format(options.profile.format());
}

// `tables` writes what --verbose adds.
void print_answer(const Wording& answer, bool verbose, const std::function<void(Page&)>& tables) {
  if (!verbose) return fmt::print("{}", short_answer_text(answer, "All the tables: --verbose"));
  Page page = answer_page(answer);
  tables(page);
  fmt::print("{}", page.text());
}

void advise_on_shape(const AdviseOptions& options) {
  const Shape shape = asked_shape(options);
  const Profile profile = Profile::load(options.profile.path());
  const Usage usage = options.profile.usage(profile);
  if (options.json) return print_shape_json(profile, shape, usage);
  print_answer(shape_wording(profile, shape, usage), options.verbose,
               [&](Page& page) { write_shape_tables(profile, shape, usage, page); });
}

void advise_on_workload(const AdviseOptions& options) {
  require(!(options.rows || options.cols || options.stride || options.density || options.batch),
          "a --workload brings its own shapes: leave out --rows, --cols, --stride and --density, "
          "and use --streams for --batch");
  const int streams = checked_count("--streams", options.streams.value_or(1));
  const Profile profile = Profile::load(options.profile.path());
  require(options.cpu_us.value_or(1) > 0 && options.operator_us.value_or(1) > 0,
          "--cpu-us and --operator-us must be above 0");
  // A measured time is of one size, which must then be given.
  const WorkloadSweep sweep = options.profile.sweep(options.workload, !options.cpu_us);
  Question question{sweep.by_size.begin()->second, options.profile.usage(profile), streams};
  question.usage.cpu_us = options.cpu_us.value_or(0);
  question.usage.operator_us = options.operator_us.value_or(0);
  if (!sweep.open_size.empty()) {
    const SweepAnswer answer = advise_sweep(profile, sweep, question.usage, streams);
    if (options.json) return print_sweep_json(profile, answer, question);
    return print_answer(sweep_wording(profile, answer, subject_text(question)), options.verbose,
                        [&](Page& page) { write_sweep_table(answer, page); });
  }
  if (options.json) return print_workload_json(profile, question);
  const Overview overview(profile, question);
  print_answer(workload_wording(overview), options.verbose,
               [&](Page& page) { write_workload_tables(overview, page); });
}

void advise_on_bytes(const AdviseOptions& options, const Command& command) {
  for (const char* flag :
       {"--rows", "--cols", "--stride", "--density", "--batch", "--workload", "--streams",
        "--reuse", "--cores", "--working-set", "--in-place", "--dtype", "--period"})
    require(!command.given(flag), "{} does not go with --bytes-in, --bytes-out and --cpu-us", flag);
  require(options.cpu_us.has_value(), "give --cpu-us, the time of the work on the CPU in µs");
  require(options.bytes_in || options.bytes_out,
          "give --bytes-in, --bytes-out or both: what a call sends and gets back");
  const Profile profile = Profile::load(options.profile.path());
  const RoundTripAdvice advice =
      advise_round_trip(profile, {options.bytes_in.value_or(0), options.bytes_out.value_or(0),
                                  *options.cpu_us, options.kernel_us});
  fmt::print("{}", (options.json ? round_trip_json : round_trip_text)(profile, advice));
}

}  // namespace

void add_advise(Command parent) {
  const auto options = std::make_shared<AdviseOptions>();
  Command command = parent.subcommand(
      "advise", "Say whether offloading pays, and what would change the answer",
      {"breakeven advise --rows 1152 --cols 128 --batch 16",
       "breakeven advise --profile profile.json --rows 1152 --cols 384 --density 0.1 --json",
       "breakeven advise --rows 4096 --cols 4096 --dtype int8",
       "breakeven advise --workload lpcnet --streams 256",
       "breakeven advise --profile profile.json --workload layers.csv --cores 1",
       "breakeven advise --bytes-in 64K --bytes-out 4K --cpu-us 120"});
  options->profile.declare(command);
  command.option("--rows", options->rows, "Rows of the matrix: the length of the output");
  command.option("--cols", options->cols, "Columns of the matrix: the length of the input");
  command.option("--stride", options->stride,
                 "Weights from one column to the next (default: rows)");
  command.option("--density", options->density, "Share of the blocks that are present");
  command.option("--batch", options->batch, "Streams in one call (default: 1)");
  command.option(
      "--workload", options->workload,
      "A built-in one such as 'lpcnet' or 'fargan', a CSV file of layers, an ONNX model, or a "
      "run's results.json for its workload");
  declare_period(command, options->profile.period_us);
  declare_dim(command, options->profile.sizes);
  command.option("--streams", options->streams, "Streams of the workload, batched (default: 1)");
  const auto bytes_option = [&](const char* flag, std::optional<std::int64_t>& bytes,
                                const char* help) {
    command.repeated(
        flag, "SIZE",
        [&bytes](const std::string& text) { bytes = text == "0" ? 0 : size_in_bytes(text); }, help);
  };
  bytes_option("--bytes-in", options->bytes_in, "For any work: what a call sends, such as 64K");
  bytes_option("--bytes-out", options->bytes_out, "What it gets back");
  command.option("--cpu-us", options->cpu_us,
                 "What that work, or a model, takes on the CPU, in µs");
  command.option("--operator-us", options->operator_us,
                 "What your GPU runtime takes for each of a model's operators, in µs");
  command.option("--kernel-us", options->kernel_us,
                 "What its kernel would take, without the launch");
  command.flag("--verbose", options->verbose, "Print the tables behind the answer too");
  command.flag("--json", options->json, "Print one JSON value");
  command.action([options, command] {
    if (options->workload.empty() && (options->operator_us || !options->profile.sizes.empty()))
      throw InputError("--dim and --operator-us go with a model as the --workload");
    if (options->bytes_in || options->bytes_out || options->kernel_us ||
        (options->cpu_us && options->workload.empty())) {
      advise_on_bytes(*options, command);
    } else {
      options->workload.empty() ? advise_on_shape(*options) : advise_on_workload(*options);
    }
    return 0;
  });
}

}  // namespace breakeven
