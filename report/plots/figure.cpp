#include "report/plots/figure.h"

#include <algorithm>

#include "report/words.h"

namespace breakeven {
namespace {

// Okabe and Ito's palette for colour-blind readers: first one for each way, then those to spare.
constexpr std::array colours = {"#000000", "#0072B2", "#56B4E9", "#D55E00",
                                "#CC79A7", "#009E73", "#E69F00", "#777777"};
constexpr std::array markers = {"s", "o", "D", "^", "p", "X", "v", "P"};

}  // namespace

Series way_series(const Profile& profile, way::Index index) {
  return {way_text(profile, index), colours.at(index), markers.at(index)};
}

Series& add_path_series(Panel& panel, const PathTraits& traits, const std::string& path) {
  std::size_t style = traits.upstream   ? way::upstream
                      : traits.threaded ? way::all_cores
                                        : way::one_core;
  if (traits.device) style = traits.fused || traits.shares_memory ? way::count : way::launch;
  while (style + 1 < colours.size() &&
         std::ranges::count(panel.series, colours.at(style), &Series::colour) > 0)
    style = std::max<std::size_t>(style + 1, way::count);
  panel.series.push_back({explained_path_text(path), colours.at(style), markers.at(style)});
  return panel.series.back();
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
