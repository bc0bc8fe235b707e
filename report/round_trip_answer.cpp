// The answer of `breakeven advise` for plain bytes.
#include <fmt/format.h>

#include "report/answer.h"
#include "report/words.h"

namespace breakeven {
namespace {

std::string round_trip_conclusion(const RoundTripAdvice& advice) {
  const RoundTripQuestion& asked = advice.question;
  return fmt::format("{} in, {} out, {} on the CPU: {}.",
                     bytes_text(static_cast<double>(asked.bytes_in)),
                     bytes_text(static_cast<double>(asked.bytes_out)), time_text(asked.cpu_us),
                     advice.verdict == Verdict::depends ? "it depends on the kernel"
                                                        : verdict_text(advice.verdict));
}

std::string round_trip_reason(const RoundTripAdvice& advice) {
  const PathTime& best = advice.paths.front();
  const double budget_us = advice.kernel_budget_us(best);
  const std::string overhead = fmt::format("The launch and the transfers take {} with {}",
                                           time_text(best.time_us), best.path);
  if (const auto& kernel_us = advice.question.kernel_us) {
    return fmt::format("{}, and with the kernel {}.", overhead,
                       time_text(best.time_us + *kernel_us));
  }
  if (budget_us <= 0) return overhead + ", before the kernel does any work.";
  return fmt::format("{}, which leaves {} for the kernel.", overhead, time_text(budget_us));
}

}  // namespace

std::string round_trip_text(const Profile& profile, const RoundTripAdvice& advice) {
  Page page;
  page.paragraph(machine_text(profile));
  page.paragraph(advice.paths.empty() ? device_note(profile) : round_trip_reason(advice),
                 round_trip_conclusion(advice));
  if (advice.paths.empty()) return page.text();
  Page::Rows rows = {{"memory mode", "round trip", "left for a kernel"}};
  for (const PathTime& time : advice.paths) {
    const double budget_us = advice.kernel_budget_us(time);
    rows.push_back({explained_path_text(time.path), time_text(time.time_us),
                    budget_us > 0 ? time_text(budget_us) : "-"});
  }
  page.table(rows);
  std::vector<std::string> points;
  if (advice.verdict == Verdict::no_gpu) points = {device_note(profile)};
  points.push_back(fmt::format(
      "{} of the round trip is the same at any size, so calls that are joined share it.",
      time_text(advice.fixed_us)));
  points.emplace_back(
      "It is for one array each way, from and to ordinary memory. Once there is a kernel, "
      "'breakeven time-kernel' measures it.");
  page.bullets(points);
  return page.text();
}

}  // namespace breakeven
