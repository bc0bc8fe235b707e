// What a program pays beyond a hot loop on all cores: cold weights, and having fewer cores.
#include "bench/schedule/stages.h"
#include "kernels/cpu/thread_pool.h"

namespace breakeven {
namespace {

// Both costs are taken as the difference from the plain case, so that is timed beside them.
Cases plain_cases(const Catalog& paths, const Shape& shape) {
  Cases cases = shape_cases(paths, {&shape, 1});
  std::erase_if(cases, [](const Case& id) {
    const PathTraits traits = traits_of(id.path);
    return !is_contender(id) || traits.peer || traits.upstream || traits.persistent;
  });
  return cases;
}

}  // namespace

void measure_cold_weights(Supervisor& supervisor, const Catalog& paths, bool quick, double share,
                          const WeightFormat& format) {
  constexpr std::int64_t mib = 1 << 20;
  const Catalog leading = with_best_memory_mode(paths, supervisor.log());
  Cases cases;
  const auto add = [&](const Shape& shape, const std::vector<std::int64_t>& working_sets) {
    // With more columns, every format's layer has the same bytes.
    const Shape wider =
        Shape::dense(shape.rows(), shape.cols() * float32_format().bytes / format.bytes);
    const Cases hot = plain_cases(leading, wider.with_batch(shape.batch()).with_format(format));
    append(cases, hot);
    append(cases, with_working_sets(hot, working_sets));
  };
  // Each copy is set up on its own, so no layer gets more than about a hundred.
  add(Shape::dense(352, 352), {3 * mib / 2, 3 * mib, 8 * mib, 24 * mib});
  add(Shape::dense(832, 832), quick ? std::vector{64 * mib, 192 * mib}
                                    : std::vector{24 * mib, 64 * mib, 128 * mib, 320 * mib});
  if (!quick) add(Shape::dense(608, 608).with_batch(16), {8 * mib, 128 * mib});
  put_hosts_first(cases);  // A device hardly minds cold weights.
  supervisor.measure("Cold weights", cases,
                     {.repetitions = 3,
                      .seconds = quick ? 0.003 : 0.008,
                      .counters_in_every_row = false,
                      .again = true},
                     share);
}

void measure_fewer_cores(Supervisor& supervisor, const Catalog& paths, double share) {
  std::vector<int> counts;
  for (int cores = 2; cores < pool_threads(); cores *= 2) counts.push_back(cores);
  Cases cases;
  for (const Shape& shape : {Shape::dense(1024, 1024).with_batch(16), Shape::dense(2048, 2048),
                             Shape::dense(1152, 128).with_batch(128)}) {
    append(cases, with_cores(plain_cases(paths, shape), counts));
  }
  supervisor.measure(
      "Fewer cores", cases,
      {.repetitions = 3, .seconds = 0.003, .slices = 2, .counters_in_every_row = false}, share);
}

}  // namespace breakeven
