// From measurements to a profile, and from a profile to its file.
#pragma once

#include "model/predict/profile_data.h"

namespace breakeven {

/// A path with fewer shapes than this answers for those shapes alone.
inline constexpr int min_shapes_to_fit = 3;

/// Each case's median with its interval, as a profile holds it.
std::map<Case, Timing> case_timings(const Results& results);

/// Throws InputError where no CPU path has `min_shapes_to_fit` shapes.
Profile fit_profile(const Results& results);

/// Fits indexed cases. `measurements` are those behind them, of which a stored profile has none.
Profile fit_cases(const std::shared_ptr<ProfileData>& data,
                  const std::vector<Measurement>& measurements = {});

/// What steps cost as part of a network, from the timed networks but those in `hidden`. `profile`
/// must have its curves.
NetworkFits fit_networks(const Profile& profile, const std::set<std::string>& hidden = {});

/// The text of profile.json, which `Profile::parse` reads back to the same answers.
std::string profile_json(const Profile& profile);
/// Replaces the file atomically.
void save_profile(const Profile& profile, const std::filesystem::path& file);

}  // namespace breakeven
