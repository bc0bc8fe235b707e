#include "model/advise/round_trip.h"

#include <algorithm>

#include "model/predict/size_curve.h"
#include "model/predict/verdict.h"
#include "support/require.h"

namespace breakeven {
namespace {

// To the device, and to the host.
using TransferCurves = std::array<SizeCurve, 2>;

std::map<std::string, TransferCurves> transfer_curves(const ProfileData& data) {
  std::map<std::string, TransferCurves> modes;
  for (const auto& [id, timing] : data.cases) {
    if (id.operation != Operation::transfer || id.pace_us != 0) continue;
    SizeCurve& curve = modes[id.path].at(static_cast<std::size_t>(id.direction));
    curve.path = id.path;
    curve.points.emplace(id.bytes, timing);
  }
  std::erase_if(modes, [](const auto& mode) {
    return !std::ranges::all_of(mode.second, &SizeCurve::varies);
  });
  return modes;
}

// Each direction's probe holds a launch, which a round trip pays once. Where the host stages the
// data itself, its caches must hold both directions, so a byte costs what it does in their sum.
PathTime round_trip(const TransferCurves& curves, double launch_us,
                    const std::array<std::int64_t, 2>& bytes) {
  PathTime sum{.path = curves[0].path, .time_us = launch_us};
  for (const std::size_t way : {0, 1}) {
    if (bytes.at(way) == 0) continue;
    const double fixed_us = curves.at(way).at(1).time.time_us;
    const auto size =
        static_cast<double>(sum.path == plain_offload_path() ? bytes.at(way) : bytes[0] + bytes[1]);
    const double us_a_byte = std::max(curves.at(way).at(size).time.time_us - fixed_us, 0.0) / size;
    sum.time_us += fixed_us - launch_us + us_a_byte * static_cast<double>(bytes.at(way));
  }
  sum.time_us = std::max(sum.time_us, launch_us);
  // A kernel that only passes its input on was measured within this of the estimate.
  sum.low_us = sum.time_us / 1.2;
  sum.high_us = sum.time_us * 1.2;
  return sum;
}

}  // namespace

RoundTripAdvice advise_round_trip(const Profile& profile, const RoundTripQuestion& question) {
  const auto is_time = [](double us) { return us >= 0 && us <= max_time_us; };
  require(is_time(question.cpu_us) && question.cpu_us > 0,
          "--cpu-us must be above 0, and at most 1e12");
  require(is_time(question.kernel_us.value_or(0)), "--kernel-us must be from 0 to 1e12");
  const ProfileData& data = profile.data();
  RoundTripAdvice advice{.question = question};
  const Timing* launch =
      data.timing({.operation = Operation::launch, .path = plain_offload_path()});
  const auto modes = transfer_curves(data);
  if (modes.empty() && !data.has_offload()) return advice;
  require(launch != nullptr && !modes.empty(),
          "the profile has no launch, or no transfers of two sizes in both directions; measure "
          "them with 'breakeven run'");
  for (const auto& [path, curves] : modes)
    advice.paths.push_back(
        round_trip(curves, launch->time_us, {question.bytes_in, question.bytes_out}));
  std::ranges::stable_sort(advice.paths, {}, &PathTime::time_us);
  const PathTime& best = advice.paths.front();
  const PathTime least =
      round_trip(modes.at(best.path), launch->time_us,
                 {question.bytes_in > 0 ? 1 : 0, question.bytes_out > 0 ? 1 : 0});
  advice.fixed_us = std::min(best.time_us, least.time_us);
  if (is_other_than_gpu(profile.device_type())) return advice;

  if (question.kernel_us) {
    const auto plus = [](PathTime time, double added_us) {
      for (double* each : {&time.time_us, &time.low_us, &time.high_us}) *each += added_us;
      return time;
    };
    advice.verdict = compare_times(plus({}, question.cpu_us), plus(best, *question.kernel_us));
  } else {
    advice.verdict = advice.kernel_budget_us(best) > 0 ? Verdict::depends : Verdict::cpu;
  }
  return advice;
}

}  // namespace breakeven
