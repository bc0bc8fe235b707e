// Times, verdicts and crossovers in the words that every output uses.
#pragma once

#include <functional>

#include "model/advise/size_answer.h"
#include "report/overview.h"
#include "support/words.h"

namespace breakeven {

/// The time, after a ~ unless it was measured.
std::string time_cell(const PathTime& time);
/// "2.4x slower" or "18x faster" than `other`; where that is too close to call, by `verdict` if
/// there is one, "about the same" or, for a gap of over a quarter, "perhaps 1.6x slower".
std::string against_text(const PathTime& time, const PathTime& other,
                         std::optional<Verdict> verdict = {});

/// The CPU and the device, with a device that is a CPU called one.
std::string machine_text(const Profile& profile);
/// A table of what the results record of it.
std::vector<std::vector<std::string>> machine_rows(const Machine& machine);
/// "the GPU", or "OpenCL on the CPU".
std::string device_text(const Profile& profile);
/// The same as a label: "GPU".
std::string side_text(const Profile& profile);
/// Its name, and "(in place)" where so.
std::string path_text(const PathTime& time);
/// Its name, and in brackets what it is.
std::string explained_path_text(const std::string& path);
/// Short, and with LPCNet's capitals.
std::string workload_name(const Workload& workload);
/// What the size of two versions counts: "n", "tokens".
std::string size_name(const SizeAnswer& answer);
/// "period of 10.0 ms", or "pass".
std::string period_text(const Workload& workload);
/// " int8", to follow a path or precede a noun; empty for float32, which goes without saying.
std::string format_suffix(const WeightFormat& format);
/// "int8 and float32".
std::string formats_text(const std::vector<const WeightFormat*>& formats);
/// "CPU", "call by call", "chain" or "fused".
std::string approach_text(const PathTraits& traits);
/// "one core", "GPU, persistent kernel".
std::string way_text(const Profile& profile, way::Index index);

/// "stay on the CPU", "offload", "too close to call", "cannot tell".
std::string verdict_text(Verdict verdict);
/// The same for one answer, with "uncertain" for a wide gap that is too close to call.
std::string verdict_words(const Advice& advice);
/// The streams that a path holds in real time: "none", "about 2,300 (2,100 to 2,400)", "64 or
/// more".
std::string capacity_text(const Capacity& held, bool with_interval = true);
std::string sharing_evidence_text(const SharingEvidence& mode);

/// To two digits, by `round`; a whole number below 10.
double two_digits(double value, double (*round)(double));
/// Words one value of a crossover, which is rounded already: "30", "1,400x1,400".
using ValueText = std::function<std::string(double)>;
std::string square_text(double side);
/// A factor on a shape's rows and cols as its rows, so that those are rounded; and their text.
Crossover in_rows(Crossover scale, const Shape& shape);
ValueText size_text(const Shape& shape);
/// For a table: "about 33 (24 to 45)", "from the start", "never, up to 4,096" or "not measured".
std::string break_even_text(const Crossover& crossover, const ValueText& value_text = count_text);
/// "the break-even is about 33; the CPU wins up to 24, and the GPU from 45". Each range is rounded
/// inwards, so that the verdict at any value that it names is that side's.
std::string wins_text(const Crossover& crossover, const std::string& device,
                      const ValueText& value_text = count_text);

}  // namespace breakeven
