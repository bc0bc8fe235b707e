#include "report/plots/figure.h"

#include <algorithm>

#include "report/words.h"

namespace breakeven {
namespace {

// Okabe and Ito's palette for colour-blind readers: first one for each way, then those to spare.
constexpr auto styles = std::to_array<std::pair<const char*, const char*>>({{"#000000", "s"},
                                                                            {"#0072B2", "o"},
                                                                            {"#56B4E9", "D"},
                                                                            {"#D55E00", "^"},
                                                                            {"#CC79A7", "p"},
                                                                            {"#009E73", "X"},
                                                                            {"#E69F00", "v"},
                                                                            {"#777777", "P"}});

}  // namespace

Series way_series(const Profile& profile, way::Index index) {
  return {.label = way_text(profile, index),
          .colour = styles.at(index).first,
          .marker = styles.at(index).second};
}

Series& add_path_series(Panel& panel, const PathTraits& traits, const std::string& path) {
  std::size_t style = traits.upstream   ? way::upstream
                      : traits.threaded ? way::all_cores
                                        : way::one_core;
  if (traits.device) style = traits.fused || traits.shares_memory ? way::count : way::launch;
  const auto is_taken = [&] {
    return std::ranges::count(panel.series, styles.at(style).first, &Series::colour) > 0;
  };
  while (is_taken() && style + 1 < styles.size())
    style = std::max<std::size_t>(style + 1, way::count);
  return panel.series.emplace_back(Series{.label = explained_path_text(path),
                                          .colour = styles.at(style).first,
                                          .marker = styles.at(style).second});
}

void add_bar(Panel& panel, const std::vector<double>& parts, double whole, std::string label,
             std::string end) {
  const auto row = static_cast<double>(panel.y.rows.size());
  double left = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const double right = left + 100 * parts[i] / whole;
    if (right > left) panel.areas[i].boxes.push_back({left, right, row - 0.35, row + 0.35});
    left = right;
  }
  panel.y.rows.push_back(std::move(label));
  panel.y.row_ends.push_back(std::move(end));
}

}  // namespace breakeven
