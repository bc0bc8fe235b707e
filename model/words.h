// Quantities and verdicts in the words that every output uses.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "breakeven/advice.h"
#include "model/advise/crossovers.h"
#include "model/advise/streams.h"

namespace breakeven {

/// Three digits and a unit: "35.2 ns", "5.60 µs", "1.25 ms".
std::string time_text(double time_us);
/// "5.40 µs to 5.90 µs".
std::string interval_text(double low_us, double high_us);
/// "1,152".
std::string count_text(double count);
/// "4.2%" for 0.042.
std::string percent_text(double fraction);
/// "512 B", "64 KiB", "1.5 MiB".
std::string bytes_text(double bytes);
/// "cl_host_ptr", or "cl_host_ptr (in place)".
std::string path_text(const PathTime& time);
/// "stay on the CPU", "offload", "too close to call", "no GPU measured".
std::string_view verdict_text(Verdict verdict);

/// Words one value of a crossover: "batch 9".
using ValueText = std::function<std::string(double)>;
/// For a crossover with a break-even: "from batch 9 until batch 100, and from batch 700".
std::string paying_ranges_text(const Crossover& crossover, const ValueText& value_text);

/// The streams that a path holds in real time: "none", "about 2,300", "64 or more".
std::string held_streams_text(const FramePath& path);

}  // namespace breakeven
