#include "model/advise/search.h"

#include "support/statistics.h"

namespace breakeven {
namespace {

using Leads = std::map<double, Lead>;

// Any two neighbours that differ in their verdict, or in who is ahead, end up next to each other.
Leads try_values(const Search& search) {
  Leads leads;
  const auto add = [&](double value) {
    const std::optional<Lead> lead = leads.contains(value) ? std::nullopt : search.lead(value);
    if (lead) leads[value] = *lead;
    return lead.has_value();
  };
  const auto rounded = [&](double value) {
    return search.whole_numbers ? std::round(value) : significant(value, 3);
  };
  add(search.from);
  add(search.to);
  if (std::isfinite(search.asked)) add(search.asked);
  const double steps = std::log(search.to / search.from) / std::log(search.step);
  for (int i = 1; i < steps; ++i) add(rounded(search.from * std::pow(search.step, i)));
  for (auto low = leads.begin(); low != leads.end() && std::next(low) != leads.end();) {
    const auto& [high, above] = *std::next(low);
    const bool differ = low->second.verdict() != above.verdict() ||
                        (low->second.doublings > 0) != (above.doublings > 0);
    const double middle = rounded(std::sqrt(low->first * high));
    if (!differ || middle <= low->first || middle >= high || !add(middle)) ++low;
  }
  return leads;
}

// Noise may let the times meet several times between two wins, and the middle one then stands.
Crossing crossing_within(const Leads& leads, double low, double high, bool offload_wins) {
  std::vector<double> meetings;
  for (auto at = leads.upper_bound(low); at != leads.end() && at->first <= high; ++at) {
    if ((at->second.doublings > 0) == offload_wins &&
        (std::prev(at)->second.doublings > 0) != offload_wins)
      meetings.push_back(at->first);
  }
  return {meetings.empty() ? low : meetings[meetings.size() / 2], low, high, offload_wins};
}

}  // namespace

Crossover search_crossover(const Search& search) {
  const Leads leads = try_values(search);
  Crossover crossover = unsearched_crossover(search.asked, search.lead(search.asked));
  if (leads.empty()) return crossover;
  const double first = crossover.searched_from = leads.begin()->first;
  crossover.searched_to = leads.rbegin()->first;
  std::vector<Win>& wins = crossover.wins;
  Verdict before = Verdict::too_close;
  for (const auto& [value, lead] : leads) {
    const Verdict verdict = lead.verdict();
    if (verdict != Verdict::too_close && verdict != before) wins.push_back({verdict, value});
    if (verdict != Verdict::too_close) wins.back().last = value;
    before = verdict;
  }
  // Each range that pays starts with one of these. An offload that is ahead at the end counts even
  // where that is not clear, since it is the best guess at a crossover.
  std::vector<Crossing> starts;
  std::vector<Win> ends = wins;
  if (leads.rbegin()->second.doublings > 0) ends.push_back({Verdict::offload, HUGE_VAL});
  Win last{Verdict::too_close, first, first};
  for (const Win& win : ends) {
    const bool pays = win.verdict == Verdict::offload;
    if (win.verdict != last.verdict && (pays || last.verdict == Verdict::offload)) {
      Crossing crossing = crossing_within(leads, last.last, win.first, pays);
      if (last.verdict == Verdict::too_close && leads.begin()->second.doublings > 0)
        crossing.at = first;
      if (crossing.at > first) crossover.crossings.push_back(crossing);
      starts.push_back(crossing);
    }
    last = win;
  }
  bool pays = false;
  for (const Crossing& start : starts) {
    if (pays && start.at > search.asked) break;
    pays = start.offload_wins;
    if (pays) crossover.break_even = start;
  }
  if (crossover.break_even)
    crossover.extrapolated = leads.at(crossover.break_even->at).extrapolated;
  return crossover;
}

Crossover unsearched_crossover(double asked, const std::optional<Lead>& lead) {
  const bool pays = lead && lead->doublings > 0 && std::isfinite(asked);
  return {.pays_at = pays ? std::optional(asked) : std::nullopt};
}

}  // namespace breakeven
