// The model's answers as text for people. Each function returns whole lines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/advise/crossovers.h"
#include "model/advise/sharing.h"
#include "model/advise/streams.h"
#include "model/advise/workload_advice.h"
#include "model/fit/validate.h"

namespace breakeven {

/// The CPU and the device.
std::string machine_text(const Profile& profile);

/// A "Note:" for each.
std::string caveats_text(const std::vector<std::string>& caveats);

/// The summary; `Validation::warnings` are left for standard error.
std::string validation_text(const Validation& validation);

std::string sharing_text(const std::vector<SharingEvidence>& modes);

/// The totals, the whole's verdict and its caveats, without the layers.
std::string workload_totals_text(const Profile& profile, const WorkloadAdvice& advice);

std::string frame_text(const Profile& profile, const FrameAdvice& advice);

/// Where offloading starts to pay, a line for each crossover; and the same without the persistent
/// kernel. `subject` ends the heading.
std::string crossovers_text(const Profile& profile, const Shape& shape, const Usage& usage,
                            std::string_view subject);

}  // namespace breakeven
