// A profile that is accepted must also be safe to ask, and must read back as it is written.
#include "breakeven/answer.h"
#include "model/advise/sharing.h"
#include "model/fit/fit.h"
#include "tests/fuzz/entry.h"
#include "tests/fuzz/invariants.h"

namespace breakeven::test {
namespace {

bool answers_are_valid(const Profile& profile, const Shape& shape, const Usage& usage) try {
  const Advice advice = advise(profile, shape, usage);
  advise(profile, lpcnet_workload(), usage);
  return Chooser(profile, usage).choose(shape).path == advice.best.path &&
         std::all_of(advice.paths.begin(), advice.paths.end(), [](const PathTime& time) {
           return is_positive(time.time_us) && time.low_us <= time.high_us;
         });
} catch (const InputError&) {
  return true;  // No CPU path has data for the shape.
}

}  // namespace
}  // namespace breakeven::test

bool holds_for(std::string_view bytes) {
  using namespace breakeven;
  std::optional<Profile> profile;
  try {
    profile = Profile::parse(bytes);
  } catch (const InputError&) {
    return true;
  }
  memory_sharing(*profile);
  const std::string written = profile_json(*profile);
  return profile_json(Profile::parse(written)) == written &&
         std::ranges::all_of(weight_formats(),
                             [&](const WeightFormat& format) {
                               return test::answers_are_valid(
                                   *profile, Shape::dense(64, 16).with_format(format), {});
                             }) &&
         test::answers_are_valid(*profile, Shape::dense(5000, 300).with_batch(7), {.reuse = 2}) &&
         test::answers_are_valid(*profile, Shape::sparse(1152, 384, 0.1), {.in_place = true});
}
