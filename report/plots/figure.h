// A plot as data. Everything is computed here; scripts/plot.py only draws it.
#pragma once

#include <string>

#include "report/overview.h"

namespace breakeven {

using PlotPoint = std::array<double, 2>;

struct PlotAxis {
  /// With its unit.
  std::string label;
  /// "log", "count" or "bytes" (logarithmic too), "percent", or "rows": 0, 1, 2... from the top.
  std::string scale = "log";
  /// For "rows": the text to the left of each, and to the right.
  std::vector<std::string> rows;
  std::vector<std::string> row_ends;
};

struct Series {
  /// Empty leaves it out of the legend.
  std::string label;
  std::string colour;
  /// As matplotlib names markers and line styles.
  std::string marker;
  std::string line = "-";
  /// A factor on the size of the markers.
  double size = 1;
  std::vector<PlotPoint> points;
  /// Drawn as outlines.
  std::vector<PlotPoint> hollow_points;
  std::vector<PlotPoint> curve;
  /// x, low and high of a shaded interval.
  std::vector<std::array<double, 3>> band;
};

/// Filled rectangles: the parts of bars, and the regions of a map.
struct Area {
  std::string label;
  std::string colour;
  std::string hatch;
  /// Left, right, bottom and top.
  std::vector<std::array<double, 4>> boxes;
};

/// A dashed line across the panel at this value of the "x" or "y" axis.
struct Rule {
  std::string label;
  std::string axis;
  double value = 0;
};

struct Panel {
  std::string title;
  PlotAxis x;
  PlotAxis y;
  std::vector<Series> series;
  std::vector<Area> areas;
  std::vector<Rule> rules;
};

/// The panels of one machine; none where it has no data for them.
struct Plot {
  std::string title;
  std::vector<Panel> panels;
};

struct Figure {
  /// The file's name without its extension.
  std::string name;
  std::string title;
  std::vector<Plot> groups;
};

/// An empty series with the label, colour and marker that this way has in every plot.
Series way_series(const Profile& profile, way::Index index);

/// Adds an empty series for a path: in the style of its way, unless the panel has that already.
Series& add_path_series(Panel& panel, const PathTraits& traits, const std::string& path);

/// Adds a row with a bar, which has each area's part as a share of the whole.
void add_bar(Panel& panel, const std::vector<double>& parts, double whole, std::string label,
             std::string end);

}  // namespace breakeven
