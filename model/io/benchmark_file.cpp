#include "model/io/benchmark_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/files.h"
#include "support/input/text.h"

namespace breakeven {
namespace {

// Takes "_median" and the like off the end of a name, and returns "median".
std::string_view take_aggregate(std::string_view& name, std::string_view declared) {
  for (const std::string_view suffix : std::initializer_list<std::string_view>{
           declared, "mean", "median", "stddev", "cv", "min", "max", "BigO", "RMS"}) {
    if (suffix.empty() || name.size() <= suffix.size() || !name.ends_with(suffix)) continue;
    if (name[name.size() - suffix.size() - 1] != '_') continue;
    name.remove_suffix(suffix.size() + 1);
    return suffix;
  }
  return declared;
}

std::optional<double> row_time_us(const BenchmarkRow& row) {
  if (!row.real_time) return std::nullopt;
  const bool micro_sign = row.time_unit == "\u00B5s" || row.time_unit == "\u03BCs";
  const std::string unit = micro_sign ? "us" : letters_and_digits(row.time_unit);
  const double time_us = unit == "ns"                               ? *row.real_time / 1e3
                         : unit == "us"                             ? *row.real_time
                         : unit == "ms"                             ? *row.real_time * 1e3
                         : unit == "s" && row.time_unit.size() == 1 ? *row.real_time * 1e6
                                                                    : 0;
  // No call takes under a picosecond or over eleven days, and such values would overflow a fit.
  return time_us >= 1e-6 && time_us <= 1e12 ? std::optional(time_us) : std::nullopt;
}

}  // namespace

bool is_counter(std::string_view key) {
  // Every case keeps its own copy of a CSV column's name, so a long one would multiply.
  return !key.empty() && key.size() <= 64 &&
         !is_among(key,
                   {"family_index", "per_family_instance_index", "repetitions", "repetition_index",
                    "threads", "iterations", "real_time", "cpu_time", "name", "time_unit", "label",
                    "error_occurred", "error_message", "skipped", "skip_message"});
}

void BenchmarkFile::set_context(std::string_view key, std::string_view value) {
  context_[printable(trimmed(key))] = printable(trimmed(value));
}

void BenchmarkFile::add_cache(double kibibytes) {
  std::string& list = context_["caches"];
  list += fmt::format("{}{} KiB", list.empty() ? "" : ", ", std::floor(kibibytes));
}

void BenchmarkFile::add_row(const BenchmarkRow& row) {
  const auto skip = [&](Skipped& skipped) {
    if (skipped.count++ == 0) skipped.first_name = row.name.substr(0, 160);
  };
  std::string_view name = trimmed(row.name);
  const std::string_view aggregate = take_aggregate(name, row.aggregate_name);
  const std::optional<Case> id = case_of_(name);
  if (!id) return skip(foreign_);
  if (row.failed) return skip(failed_);
  if (!aggregate.empty() && aggregate != "mean" && aggregate != "median") return;
  const std::optional<double> time_us = row_time_us(row);
  if (!time_us) return skip(timeless_);

  const Kind kind = aggregate.empty()     ? Kind::repetition
                    : aggregate == "mean" ? Kind::mean
                                          : Kind::median;
  Kept& kept = cases_[*id];
  if (kind < kept.kind) return;
  if (kind > kept.kind) kept = {.kind = kind};
  only_single_iterations_ &= row.iterations == 1.0 && name.find("/iterations:") == name.npos;
  kept.rows.times_us.push_back(*time_us);
  for (const auto& [key, value] : row.counters) {
    // Far from overflow, so that a median of two stays finite.
    if (std::abs(value) < 1e100) kept.rows.counters[key].push_back(value);
  }
}

std::vector<std::string> BenchmarkFile::move_into(std::map<Case, Repetitions>& cases) {
  if (context_.contains("dry_run") && context_.at("dry_run") == "true")
    return {"skipped as a dry run, whose times mean nothing; run without --benchmark_dry_run"};
  std::vector<std::string> phrases;
  if (cut_off_) phrases.emplace_back("the file is cut off; only its whole rows are used");
  const auto count = [&](const Skipped& skipped, const char* kind, const char* why) {
    if (skipped.count == 0) return;
    phrases.push_back(fmt::format("skipped {} {} row{} ({}), such as '{}'", skipped.count, kind,
                                  skipped.count == 1 ? "" : "s", why,
                                  printable(skipped.first_name)));
  };
  count(foreign_, "foreign", "not a case that this version knows");
  count(failed_, "failed", "an error, or skipped by the benchmark");
  count(timeless_, "unusable", "no positive real_time in ns, us, ms or s");
  // Older versions of Google Benchmark do not mark a dry run in the context.
  const auto is_fast = [](const auto& item) { return item.second.rows.times_us.front() < 100; };
  if (only_single_iterations_ && std::ranges::any_of(cases_, is_fast))
    phrases.emplace_back("every case ran one iteration, as in a dry run; do not trust these times");
  for (; !cases_.empty(); cases_.erase(cases_.begin())) {
    const auto& [id, kept] = *cases_.begin();
    Repetitions& all = cases[id];
    std::ranges::copy(kept.rows.times_us, std::back_inserter(all.times_us));
    for (const auto& [key, values] : kept.rows.counters)
      std::ranges::copy(values, std::back_inserter(all.counters[key]));
  }
  return phrases;
}

}  // namespace breakeven
