// The whole text answers of `breakeven advise`.
#pragma once

#include <optional>
#include <string>

#include "model/advise/streams.h"
#include "model/advise/workload_advice.h"

namespace breakeven {

std::string shape_advice_text(const Profile& profile, const Shape& shape, const Usage& usage);

std::string workload_advice_text(const Profile& profile, const Usage& usage,
                                 const WorkloadAdvice& advice,
                                 const std::optional<FrameAdvice>& frame);

}  // namespace breakeven
