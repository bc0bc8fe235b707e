// Whole runs that never change. In format 2, "h200" is of a GPU and "pocl" of a CPU alone;
// "h200_3" is in format 3.
#pragma once

#include <map>
#include <string>

#include "breakeven/profile.h"
#include "breakeven/results.h"

namespace breakeven::test {

inline std::string frozen_folder(const std::string& run) { return BREAKEVEN_FROZEN_RUNS "/" + run; }

inline const Profile& frozen_profile(const std::string& run) {
  static std::map<std::string, Profile> profiles;
  if (!profiles.contains(run))
    profiles.emplace(run, Profile::load(frozen_folder(run) + "/profile.json"));
  return profiles.at(run);
}

}  // namespace breakeven::test
