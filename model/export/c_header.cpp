#include "model/export/c_header.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "breakeven/error.h"
#include "cases/workload.h"
#include "model/advise/explain.h"
#include "model/predict/selector.h"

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

class HeaderTables {
 public:
  HeaderTables(const PathSelector& selector, const WeightFormat& format)
      : selector_(selector), format_(format) {}

  std::string text() {
    const PerFamily<Anchors>& anchors = selector_.data().anchors;
    arrays_ = fmt::format("static const int breakeven_anchor_counts[] = {{{}, {}}};\n",
                          anchors[{&format_, false}].count(), anchors[{&format_, true}].count());
    for (const bool sparse : {false, true}) {
      const char* kind = sparse ? "sparse" : "dense";
      add_array(fmt::format("{}_anchors", kind), anchors[{&format_, sparse}].places());
      for (const Candidate& candidate : selector_.candidates({&format_, sparse})) {
        if (!candidate.is_alias) add_candidate(candidate);
      }
    }
    return fmt::format(
        "{0}\nstatic const breakeven_candidate breakeven_candidates[] = {{\n{1}"
        "  {{\"\", 0, 0, 0, {2}, {2}, {2}}}}};\n\n"
        "/* By ascending rows. */\n"
        "static const breakeven_measured_shape breakeven_measured_shapes[] = {{\n{3}"
        "  {{0, 0, 0, 0, 0, \"\"}}}};",
        arrays_, candidates_, no_curve, measured_shapes());
  }

 private:
  static constexpr const char* no_curve = "{0, 0, 0, 0, {0}, {0}, {0}, 0}";

  std::string add_array(const std::string& name, std::span<const float> values) {
    arrays_ += fmt::format("static const float breakeven_{}[] = {};\n", name, c_floats(values));
    return "breakeven_" + name;
  }

  std::string add_curve(const Curve& curve) {
    const std::string law = add_array(fmt::format("law_{}", ++curves_), curve.law);
    const std::string pulls = add_array(fmt::format("pulls_{}", curves_), curve.pulls);
    const std::string spreads = add_array(fmt::format("spreads_{}", curves_), curve.spreads);
    const std::string ladder = selector_.conditions().working_set > 0
                                   ? add_array(fmt::format("ladder_{}", curves_), curve.ladder)
                                   : "0";
    return fmt::format("{{{}, {}, {}, {},\n  {},\n  {},\n  {}, {}}}", law, pulls, spreads,
                       most_doubt(curve), c_floats(curve.low), c_floats(curve.high),
                       c_floats(curve.far_slopes), ladder);
  }

  // Only those that can answer for a shape that was not measured.
  void add_candidate(const Candidate& candidate) {
    const bool once = candidate.once != nullptr && candidate.once->fitted;
    const bool each_call = candidate.each_call != nullptr && candidate.each_call->fitted;
    const bool hands_over = candidate.offload && std::isfinite(selector_.reuse());
    if (candidate.offload && !selector_.may_offload()) return;
    if (hands_over && selector_.reuse() == 1 ? !each_call : !once) return;
    const bool limited = candidate.one_core != nullptr && candidate.one_core->fitted;
    const std::string first = once ? add_curve(*candidate.once) : no_curve;
    const std::string second = hands_over && each_call ? add_curve(*candidate.each_call) : no_curve;
    const std::string third = limited ? add_curve(*candidate.one_core) : no_curve;
    candidates_ += fmt::format("  {{{}, {:d}, {:d}, {:d}, {}, {}, {}}},\n",
                               c_string(candidate.key->path), candidate.key->sparse,
                               candidate.offload, candidate.takes_overlap, first, second, third);
  }

  [[nodiscard]] std::string measured_shapes() const {
    std::string rows;
    for (const auto& [shape, cases] : selector_.data().by_shape) {
      if (&shape.format() != &format_) continue;
      const Leaders leaders = selector_.leaders(shape, selector_.reuse(), Trust::all);
      const Entry* best = selector_.winner(leaders);
      rows += fmt::format("  {{{}, {}, {}, {}, {}, {}}},\n", shape.rows(), shape.cols(),
                          shape.stride(), shape.batch(), shape.density(),
                          c_string(best != nullptr ? best->candidate->key->path : std::string()));
    }
    return rows;
  }

  const PathSelector& selector_;
  const WeightFormat& format_;
  int curves_ = 0;
  std::string arrays_;
  std::string candidates_;
};

std::string header_conditions(const PathSelector& selector) {
  const Conditions& conditions = selector.conditions();
  const auto working_set = static_cast<double>(conditions.working_set);
  std::string text = fmt::format("/* Working set: {}. Cores: {}. */\n",
                                 working_set > 0 ? fmt::format("{} bytes", working_set) : "its own",
                                 conditions.cores > 0 ? std::to_string(conditions.cores) : "all");
  for (const auto& [name, value] : {std::pair{"log2_working_set", conditions.log2_working_set},
                                    {"kept_bytes", selector.reuse() > 1 ? working_set : 0},
                                    {"one_core_share", conditions.one_core_share},
                                    {"memory_bytes", conditions.device.memory_bytes},
                                    {"buffer_bytes", conditions.device.buffer_bytes}}) {
    text += fmt::format("static const double breakeven_{} = {:.17e};\n", name, value);
  }
  return text;
}

std::string header_format(const WeightFormat& format) {
  return fmt::format(
      "#define BREAKEVEN_OFFLOAD_DTYPE \"{0}\"\n#define BREAKEVEN_OFFLOAD_FOR_{0}\n"
      "enum {{ breakeven_bytes_each = {1}, breakeven_block_rows = {2}, breakeven_block_cols = "
      "{3},\n"
      "       breakeven_dense_in_blocks = {4:d} }};\n",
      format.name, format.bytes, format.block_rows, format.block_cols, format.is_quantised);
}

std::string header_settings(const Profile& profile, const Usage& usage,
                            const WeightFormat& format) {
  return fmt::format(
      "#define BREAKEVEN_OFFLOAD_CPU {}\n#define BREAKEVEN_OFFLOAD_DEVICE {}\n"
      "/* cores: {}, in place: {}, persistent kernel: {} */\n"
      "static const double breakeven_reuse = {:e};",
      c_string(profile.machine().cpu), c_string(profile.machine().device),
      usage.cores == 0 ? "all" : std::to_string(usage.cores), usage.in_place,
      persistent_competes(profile, usage, format), std::min(usage.reuse, 1e300));
}

}  // namespace

std::string c_header(const Profile& profile, const Usage& usage, const WeightFormat& format) {
  const PathSelector selector(profile, usage);
  if (std::ranges::count(profile.data().formats(), &format) == 0) {
    throw InputError(fmt::format("the profile has no times for {} weights; measure them with '{}'",
                                 format.name, measuring_command(format)));
  }
  std::string header(header_outline);
  const auto fill = [&](std::string_view marker, std::string_view text) {
    header.replace(header.find(marker), marker.size(), text);
  };
  fill("$GUARD$", fmt::format("BREAKEVEN_OFFLOAD_FOR_{}", format.name));
  fill("$DTYPE$", format.name);
  fill("$BLOCK$", block_text(format));
  fill("$TABLES$", HeaderTables(selector, format).text());
  fill("$FORMULA$", header_formula);
  fill("$SETTINGS$", header_format(format) + header_conditions(selector) +
                         header_settings(profile, usage, format));
  return header;
}

}  // namespace breakeven
