// What steps cost as part of a network, from the networks that were timed.
#pragma once

#include <set>
#include <string>

#include "model/predict/profile_data.h"

namespace breakeven {

/// `profile` must have its curves. The networks named in `hidden` are not used.
NetworkFits fit_networks(const Profile& profile, const std::set<std::string>& hidden = {});

}  // namespace breakeven
