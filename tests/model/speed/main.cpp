// model_speed [RESULTS.json]: the time to fit, load and ask a profile of those results, or of a
// generated sweep, and how the fit grows with the number of shapes.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "breakeven/advice.h"
#include "model/advise/crossovers.h"
#include "model/fit/fit.h"
#include "tests/model/machines.h"

namespace breakeven {
namespace {

Results generated_sweep(int shapes) {
  test::SweepOptions options{.shapes = shapes};
  for (int i = 0; i < 7; ++i) {
    options.paths.push_back(fmt::format("cpu_{}", i));
    options.paths.push_back(fmt::format("cl_{}", i));
  }
  return test::fake_results(test::discrete_card, options);
}

// `call` takes a shape, and gets another each time.
template <typename Call>
void add_timing(const std::string& name, const Call& call) {
  const auto body = [call](benchmark::State& state) {
    const std::vector<Shape> shapes = test::scattered_shapes(1024, 7);
    std::size_t next = 0;
    while (state.KeepRunning()) {
      auto answer = call(shapes[next++ % shapes.size()]);
      benchmark::DoNotOptimize(answer);
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), body)->Unit(benchmark::kMicrosecond);
}

void add_timings(const Results& results) {
  const Profile profile = fit_profile(results);
  const auto add_choice = [&](const char* name, const Usage& usage) {
    add_timing(name, [chooser = Chooser(profile, usage)](const Shape& shape) {
      return chooser.choose(shape);
    });
  };
  add_choice("choose", {});
  add_choice("choose/reuse:10/in_place", {.reuse = 10, .in_place = true});
  add_choice("choose/reuse:1/in_place", {.reuse = 1, .in_place = true});
  add_timing("advise", [profile](const Shape& shape) { return advise(profile, shape); });
  add_timing("crossovers",
             [profile](const Shape& shape) { return find_crossovers(profile, shape); });
  add_timing("parse",
             [text = profile_json(profile)](const Shape&) { return Profile::parse(text); });
  add_timing("fit", [results](const Shape&) { return fit_profile(results); });
  for (const int shapes : {300, 3000}) {
    add_timing(fmt::format("fit/generated/shapes:{}", shapes),
               [sweep = generated_sweep(shapes)](const Shape&) { return fit_profile(sweep); });
  }
}

}  // namespace
}  // namespace breakeven

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  try {
    breakeven::add_timings(argc > 1 ? breakeven::read_results({argv + 1, argv + argc})
                                    : breakeven::generated_sweep(300));
  } catch (const std::exception& error) {
    fmt::print(stderr, "model_speed: {}\n", error.what());
    return 2;
  }
  benchmark::RunSpecifiedBenchmarks();
}
