// The answer of `breakeven advise` for plain bytes, before there is any kernel.
#pragma once

#include <string>

#include "model/advise/round_trip.h"

namespace breakeven {

std::string round_trip_text(const Profile& profile, const RoundTripAdvice& advice);
std::string round_trip_json(const Profile& profile, const RoundTripAdvice& advice);

}  // namespace breakeven
