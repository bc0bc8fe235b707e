// From measurements to a profile, and from a profile to its file.
#pragma once

#include <filesystem>
#include <string>

#include "breakeven/profile.h"
#include "breakeven/results.h"

namespace breakeven {

struct Timing;

/// A path with fewer shapes than this answers for those shapes alone.
inline constexpr int min_shapes_to_fit = 3;

/// Each case's median with its interval, as a profile holds it.
std::map<Case, Timing> case_timings(const Results& results);

/// Throws InputError where no CPU path has `min_shapes_to_fit` shapes.
Profile fit_profile(const Results& results);

/// For a profile of an earlier format, whose cases are read and whose cost models are not.
Profile refit_profile(const std::shared_ptr<ProfileData>& data);

/// The text of profile.json, which `Profile::parse` reads back to the same answers.
std::string profile_json(const Profile& profile);
/// Replaces the file atomically.
void save_profile(const Profile& profile, const std::filesystem::path& file);

}  // namespace breakeven
