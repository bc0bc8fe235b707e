#include "model/export/c_header.h"

#include <algorithm>

#include "model/advise/explain.h"
#include "support/require.h"

namespace breakeven {
namespace {

constexpr std::string_view header_outline =
#include "export/offload.h.in.text"
    ;
constexpr std::string_view header_formula =
#include "predict/formula.inc.text"
    ;

// Anything that could end the string, or start a comment or a trigraph, is written in octal.
std::string c_string(std::string_view text) {
  constexpr std::size_t longest = 1000;  // C99 promises strings of 4095 bytes only
  std::string literal = "\"";
  for (const char letter : text.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain =
        byte >= ' ' && byte <= '~' && std::string_view("\"\\?*/$").find(letter) == text.npos;
    literal += plain ? std::string(1, letter) : fmt::format("\\{:03o}", byte);
  }
  return literal + '"';
}

std::string c_floats(std::span<const float> values) {
  std::string list = "{";
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i > 0) list += i % breakeven_lanes == 0 ? ",\n  " : ", ";
    list += std::isnormal(values[i]) ? fmt::format("{:.8e}F", values[i]) : "0";
  }
  return list + (values.empty() ? "0}" : "}");
}

constexpr const char* no_curve = "{0, 0, 0, 0, {0}, {0}, {0}, 0}";

// The arrays that the header's tables point to.
struct HeaderArrays {
  bool with_ladders = false;
  int curves = 0;
  std::string text;

  std::string add(const std::string& name, std::span<const float> values) {
    text += fmt::format("static const float breakeven_{}[] = {};\n", name, c_floats(values));
    return "breakeven_" + name;
  }

  // Returns the curve's initialiser. Only a fitted one answers for a shape that was not measured.
  std::string add(const Curve* curve) {
    if (curve == nullptr || !curve->fitted) return no_curve;
    const std::string number = std::to_string(++curves);
    std::string names = add("law_" + number, curve->law);
    names += ", " + add("pulls_" + number, curve->pulls);
    names += ", " + add("spreads_" + number, curve->spreads);
    return fmt::format("{{{}, {},\n  {},\n  {},\n  {}, {}}}", names, most_doubt(*curve),
                       c_floats(curve->low), c_floats(curve->high), c_floats(curve->far_slopes),
                       with_ladders ? add("ladder_" + number, curve->ladder) : "0");
  }
};

std::string candidate_row(const PathSelector& selector, const Candidate& candidate,
                          HeaderArrays& arrays) {
  const bool hands_over = candidate.offload && std::isfinite(selector.reuse());
  const Curve* needed = hands_over && selector.reuse() == 1 ? candidate.each_call : candidate.once;
  if (candidate.is_alias || (candidate.offload && !selector.may_offload()) || needed == nullptr ||
      !needed->fitted)
    return "";
  const std::string once = arrays.add(candidate.once);
  const std::string each_call = arrays.add(hands_over ? candidate.each_call : nullptr);
  return fmt::format("  {{{}, {:d}, {:d}, {:d}, {}, {}, {}}},\n", c_string(candidate.key->path),
                     candidate.key->sparse, candidate.offload, candidate.takes_overlap, once,
                     each_call, arrays.add(candidate.one_core));
}

std::string measured_rows(const PathSelector& selector, const WeightFormat& format) {
  std::string rows;
  for (const auto& [shape, cases] : selector.data().by_shape) {
    if (&shape.format() != &format) continue;
    rows +=
        fmt::format("  {{{}, {}, {}, {}, {}, {}}},\n", shape.rows(), shape.cols(), shape.stride(),
                    shape.batch(), shape.density(), c_string(selector.choose(shape).path));
  }
  return rows;
}

std::string header_settings(const PathSelector& selector, const Usage& usage, bool persistent) {
  const Conditions& conditions = selector.conditions();
  const auto working_set = static_cast<double>(usage.working_set);
  std::string text = fmt::format(
      "/* Working set: {}. Cores: {}. In place: {}. Persistent kernel: {}. */",
      working_set > 0 ? fmt::format("{} bytes", working_set) : "its own",
      usage.cores > 0 ? std::to_string(usage.cores) : "all", usage.in_place, persistent);
  for (const auto& [name, value] : {std::pair{"reuse", std::min(usage.reuse, 1e300)},
                                    {"log2_working_set", conditions.log2_working_set},
                                    {"kept_bytes", usage.reuse > 1 ? working_set : 0},
                                    {"one_core_share", conditions.one_core_share},
                                    {"memory_bytes", conditions.device.memory_bytes},
                                    {"buffer_bytes", conditions.device.buffer_bytes}})
    text += fmt::format("\nstatic const double breakeven_{} = {:.17e};", name, value);
  return text;
}

}  // namespace

std::string c_header(const Profile& profile, const Usage& usage, const WeightFormat& format) {
  const PathSelector selector(profile, usage);
  require(std::ranges::count(profile.data().formats(), &format) > 0,
          "the profile has no times for {} weights; measure them with '{}'", format.name,
          measuring_command(format));
  HeaderArrays arrays{.with_ladders = usage.working_set > 0};
  std::string candidates;
  std::vector<int> counts;
  for (const bool sparse : {false, true}) {
    const Anchors& anchors = profile.data().anchors.at({&format, sparse});
    counts.push_back(anchors.count());
    arrays.add(sparse ? "sparse_anchors" : "dense_anchors", anchors.places);
    for (const Candidate& candidate : selector.candidates({&format, sparse}))
      candidates += candidate_row(selector, candidate, arrays);
  }
  std::string header(header_outline);
  const auto fill = [&](const std::string& marker, const auto& value) {
    for (std::size_t at = 0; (at = header.find(marker, at)) != std::string::npos;)
      header.replace(at, marker.size(), fmt::format("{}", value));
  };
  fill("$DTYPE$", format.name);
  fill("$BYTES$", format.bytes);
  fill("$BLOCK_ROWS$", format.block_rows);
  fill("$BLOCK_COLS$", format.block_cols);
  fill("$IN_BLOCKS$", format.is_quantised ? 1 : 0);
  fill("$CPU$", c_string(profile.machine().cpu));
  fill("$DEVICE$", c_string(profile.machine().device));
  fill("$SETTINGS$", header_settings(selector, usage, persistent_competes(profile, usage, format)));
  fill("$FORMULA$", header_formula);
  fill("$ANCHOR_COUNTS$", fmt::format("{}, {}", counts[0], counts[1]));
  fill("$ARRAYS$", arrays.text);
  fill("$CANDIDATES$", fmt::format("{0}  {{\"\", 0, 0, 0, {1}, {1}, {1}}}", candidates, no_curve));
  fill("$MEASURED$", measured_rows(selector, format));
  return header;
}

}  // namespace breakeven
