#include "report/plots/figure.h"

#include <algorithm>

#include "breakeven/case.h"
#include "support/files.h"

namespace breakeven {
namespace {

struct PathStyle {
  std::string_view path;
  const char* colour;
  const char* marker;
};

// The colours come from Okabe and Ito's and Paul Tol's palettes for colour-blind readers: blues and
// greys for the host, the rest for offloads. No palette separates this many, so each path also has
// a marker of its own.
constexpr std::array<PathStyle, 22> path_styles = {{
    {"cpu_simd", "#0072B2", "o"},      {"cpu_lpcnet", "#000000", "s"},
    {"cpu_threads", "#56B4E9", "D"},   {"cpu_scalar", "#999999", "."},
    {"cpu_sse2", "#BBCCEE", "1"},      {"cpu_avx2", "#6699CC", "2"},
    {"cpu_avx512", "#004488", "3"},    {"cpu_neon", "#77AADD", "4"},
    {"cpu_eigen", "#332288", "8"},     {"cpu_openblas", "#555555", "+"},
    {"cpu_libxsmm", "#225555", "x"},   {"cl_copy", "#D55E00", "^"},
    {"cl_pinned", "#E69F00", "v"},     {"cl_host_ptr", "#CC79A7", "<"},
    {"cl_alloc_host", "#882255", ">"}, {"cl_svm_coarse", "#999933", "P"},
    {"cl_svm_fine", "#117733", "H"},   {"cl_host_mem", "#009E73", "X"},
    {"cl_persistent", "#AA4499", "p"}, {"cl_fused", "#EE3377", "h"},
    {"cl_clblast", "#DDCC77", "d"},    {"cuda_cublas", "#663333", "|"},
}};

}  // namespace

Series path_series(std::string_view path) {
  const auto* known = std::find_if(path_styles.begin(), path_styles.end(),
                                   [&](const PathStyle& style) { return style.path == path; });
  const PathStyle style = known != path_styles.end()
                              ? *known
                              : PathStyle{path, is_offload(path) ? "#EE8866" : "#777777", "_"};
  return {.label = shortened(path, 24), .colour = style.colour, .marker = style.marker};
}

Series explained_series(std::string_view path) {
  Series series = path_series(path);
  if (path == "cpu_lpcnet") series.label += " (LPCNet's loop)";
  if (path == "cpu_simd") series.label += " (one core)";
  if (path == "cpu_threads") series.label += " (all cores)";
  if (path == "cl_persistent") series.label += " (persistent kernel)";
  return series;
}

std::string shortened(std::string_view name, int characters) {
  const std::string text = printable(name);
  std::size_t end = 0;
  for (int i = 1; i < characters && end < text.size(); ++i) {
    end += utf8_length(std::string_view(text).substr(end));
  }
  const bool fits = end == text.size() || end + utf8_length(text.substr(end, 4)) == text.size();
  return fits ? text : text.substr(0, end) + "…";
}

}  // namespace breakeven
