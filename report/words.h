// Quantities, verdicts and findings in the words that every output uses.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/advise/overview.h"

namespace breakeven {

/// Three digits and a unit: "35.2 ns", "5.60 µs", "1.25 ms".
std::string time_text(double time_us);
/// The same, after a ~ unless it was measured.
std::string time_cell(const PathTime& time);
/// "5.40 µs to 5.90 µs".
std::string interval_text(double low_us, double high_us);
/// "1,152".
std::string count_text(double count);
/// "1 stream", "256 streams".
std::string counted_text(double count, std::string_view noun);
/// "4.2%" for 0.042.
std::string percent_text(double fraction);
/// "512 B", "64 KiB", "1.5 MiB".
std::string bytes_text(double bytes);
/// "2.4x slower" or "18x faster" than `other`; "about the same" where that is too close to call,
/// by `verdict` if there is one.
std::string against_text(const PathTime& time, const PathTime& other,
                         std::optional<Verdict> verdict = {});

/// A name cut to at most `characters`, so that it cannot crowd out the rest.
std::string shortened(std::string_view name, int characters);
/// "a, b and c", or "a, b, c, d, e and 7 more".
std::string list_text(const std::vector<std::string>& names);

/// The CPU and the device, with a device that is a CPU called one.
std::string machine_text(const Profile& profile);
/// A table of what the results record of it.
std::vector<std::vector<std::string>> machine_rows(const Machine& machine);
/// "the GPU", or "OpenCL on the CPU".
std::string device_text(const Profile& profile);
/// Its name, and "(in place)" where so.
std::string path_text(const PathTime& time);
/// Its name, and in brackets what it is.
std::string explained_path_text(const std::string& path);
/// " int8", to follow a path or precede a noun; empty for float32, which goes without saying.
std::string format_suffix(const WeightFormat& format);
/// "int8 and float32".
std::string formats_text(const std::vector<const WeightFormat*>& formats);
/// "CPU", "call by call", "chain" or "fused".
std::string_view approach_text(const PathTraits& traits);
/// "one core", "GPU, persistent kernel".
std::string way_text(const Profile& profile, way::Index index);

/// "stay on the CPU", "offload", "too close to call", "no GPU measured".
std::string_view verdict_text(Verdict verdict);
/// "met" or "missed", after "probably" where the interval reaches across the second.
std::string real_time_text(const Total& total);
/// The streams that a path holds in real time: "none", "about 2,300 (2,100 to 2,400)", "64 or
/// more".
std::string held_streams_text(const HeldStreams& held, bool with_interval = true);
std::string sharing_evidence_text(const SharingEvidence& mode);

/// To the digits that are known of the crossover.
double rounded_crossing(const Crossover& crossover, double value);
/// Words one value of a crossover, which it may round: "about 30 streams".
using ValueText = std::function<std::string(double)>;
/// For a count, which `format` may repeat: "about {0}x{0}".
ValueText rounded_as(const Crossover& crossover, std::string_view format = "about {0}");
/// Where offloading pays: "from 9 until 100, and from 700", "at every value tried", "at no value
/// up to 4,096" or "not measured". `noun` stands for "value".
std::string paying_text(const Crossover& crossover, const ValueText& value_text,
                        std::string_view noun = "value");

/// A sentence for each.
std::vector<std::string> findings_text(const Findings& findings);

}  // namespace breakeven
