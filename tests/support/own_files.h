// The least that breakeven takes for files of its own, as version 0.1.0 wrote them.
#pragma once

#include <string>

namespace breakeven::test {

inline std::string old_results(const std::string& label) {
  return R"({"context": {"breakeven_version": "0.1.0", "label": ")" + label + "\"}}";
}

inline const std::string old_profile = R"({"format_version": 1, "machine": {}, "curves": []})";

inline std::string old_report(const std::string& plot) {
  return "# breakeven: a machine\n\n![A plot](" + plot + ".png)\n\n| a | table |\n";
}

inline const std::string old_plot = "Matplotlib version3.6.3, https://matplotlib.org/";

}  // namespace breakeven::test
