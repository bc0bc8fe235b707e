// Tables about a whole profile, whatever the question: its parameters, formats and accuracy.
#include <fmt/ranges.h>

#include <algorithm>

#include "breakeven/error.h"
#include "model/fit/parameters.h"
#include "report/tables.h"
#include "report/words.h"
#include "workloads/built_in.h"

namespace breakeven {
namespace {

std::string rate_text(const std::optional<double>& rate) {
  if (!rate) return "-";
  return *rate >= 100 ? fmt::format("{:.0f}", *rate) : fmt::format("{:.3g}", *rate);
}

std::string levels_text(const Curve& curve) {
  std::vector<std::string> parts;
  for (const auto& [from_bytes, rate] : weight_gb_per_s(curve))
    parts.push_back(rate_text(rate) + (from_bytes > 0 ? " from " + bytes_text(from_bytes) : ""));
  return parts.empty() ? "-" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string upload_text(const Curve* each_call) {
  if (each_call == nullptr || !each_call->fitted) return "";
  const std::map<double, double> levels = weight_gb_per_s(*each_call);
  return fmt::format("{:.1f} µs, {} GB/s", each_call->law[breakeven_fixed],
                     levels.empty() ? "-" : rate_text(levels.rbegin()->second));
}

void write_cost_models(const ProfileData& data, Family family, Page& page) {
  Page::Rows rows = {{"path", "shapes", "fixed µs", "in GB/s", "out GB/s", "batch GFLOP/s",
                      "upload of the weights", "reading weights, GB/s"}};
  for (const Curve& curve : data.curves) {
    const CurveKey& key = curve.key;
    if (key != CurveKey::of(key.path, family, key.io)) continue;
    const std::string path = path_text({.path = key.path, .io = key.io});
    if (!curve.fitted) {
      rows.push_back({path, std::to_string(curve.shapes), "", "", "", "", "", "too few shapes"});
      continue;
    }
    const auto gflops = rate_of(curve.law[breakeven_further_products] / 2);
    rows.push_back({path, std::to_string(curve.shapes),
                    fmt::format("{:.3f}", curve.law[breakeven_fixed]),
                    rate_text(vector_gb_per_s(curve, breakeven_input_bytes)),
                    rate_text(vector_gb_per_s(curve, breakeven_output_bytes)),
                    curve.varies(breakeven_batch) ? rate_text(gflops) : "-",
                    upload_text(data.find(key.but(&CurveKey::weights, Weights::each_call))),
                    levels_text(curve)});
  }
  page.table(rows, fmt::format("{}{} shapes ('-': the data shows no such cost):",
                               family.sparse ? "Sparse" : "Dense", format_suffix(*family.format)));
}

void write_squares(const Profile& profile, const Usage& usage, Page& page) {
  Page::Rows rows = {{"weights", "256x256: CPU", "offload", "2048x2048: CPU", "offload",
                      "break-even of one matrix"}};
  const Chooser chooser(profile, usage);
  for (const WeightFormat* format : profile.data().formats()) {
    Page::Row& row = rows.emplace_back(Page::Row{std::string(format->name)});
    for (const int side : {256, 2048}) {
      const Shape shape = Shape::dense(side, side).with_format(*format);
      if (chooser.choose(shape).path.empty()) {
        row.insert(row.end(), {"not measured", ""});
        continue;
      }
      const Advice advice = advise(profile, shape, usage);
      row.insert(row.end(), {time_cell(advice.best_cpu),
                             advice.best_offload ? time_cell(*advice.best_offload) : ""});
    }
    const Crossover side = square_side(profile, usage, *format);
    row.push_back(side.was_searched() ? break_even_text(side, square_text) : "");
  }
  page.table(rows, "One call in a hot loop. A time with ~ is predicted:");
}

Page::Row accuracy_row(const std::string& name, const Accuracy& accuracy) {
  return {name, count_text(accuracy.cases), percent_text(accuracy.median_error),
          percent_text(accuracy.p90_error), percent_text(accuracy.coverage)};
}

Page::Rows accuracy_header(const char* first) {
  return {{first, "cases", "median error", "p90 error", "inside the 90% interval"}};
}

void write_widest_misses(const std::vector<HeldOut>& cases, std::string_view caption, Page& page) {
  std::vector<HeldOut> worst(std::min<std::size_t>(5, cases.size()));
  const auto miss = [](const HeldOut& held) {
    return std::abs(std::log(held.predicted.time_us / held.measured_us));
  };
  std::ranges::partial_sort_copy(cases, worst, std::greater(), miss, miss);
  Page::Rows rows = {{"measured", "predicted", "case"}};
  for (const HeldOut& held : worst)
    rows.push_back(
        {time_text(held.measured_us), time_text(held.predicted.time_us), case_name(held.id)});
  page.table(rows, caption);
}

}  // namespace

void write_parameter_tables(const Profile& profile, Page& page) {
  for (const Family family : Family::all()) write_cost_models(profile.data(), family, page);
  Page::Rows rows = {{"path", "direction", "latency µs", "GB/s"}};
  for (const auto& [way, line] : transfer_lines(profile.data())) {
    rows.push_back({way.first, way.second == Direction::to_device ? "to device" : "to host",
                    fmt::format("{:.1f}", line.latency_us), rate_text(rate_of(line.us_per_byte))});
  }
  page.table(rows, "Transfers, each with the launch of a kernel that uses the bytes:");
}

void write_format_tables(const Profile& profile, const Usage& usage, Page& page) {
  write_squares(profile, usage, page);
  Page::Rows rows = {{"workload", "one stream", "break-even, in streams",
                      "streams in real time: CPU", "on the GPU"}};
  for (const Workload& workload : quantised_workloads()) {
    try {
      const Answer answer = advise(profile, workload, usage);
      const Capacity* cpu = answer.capacity(false);
      const Capacity* gpu = has_gpu(profile) ? answer.capacity(true) : nullptr;
      rows.push_back({workload.name, verdict_text(answer.verdict),
                      has_gpu(profile) && answer.was_searched() ? break_even_text(answer) : "",
                      cpu != nullptr ? capacity_text(*cpu) : "",
                      gpu != nullptr ? capacity_text(*gpu) : ""});
    } catch (const InputError&) {
      continue;  // Its formats were not measured.
    }
  }
  page.table(rows,
             "The built-in quantised workloads; 'breakeven advise --workload' has more on each. "
             "Their shapes come from the training and export code, and their densities are "
             "training targets:");
}

void write_accuracy_table(const Validation& validation, Page& page) {
  Page::Rows rows = accuracy_header("held out");
  rows.push_back(accuracy_row("all shapes", validation.all));
  if (validation.lpcnet.cases > 0)
    rows.push_back(accuracy_row("LPCNet's shapes, together", validation.lpcnet));
  const auto& networks = validation.networks;
  if (networks) rows.push_back(accuracy_row("whole networks", accuracy_of(networks->held_out)));
  std::vector<std::string> regrets;
  for (const FormatAccuracy& each : validation.formats) {
    if (validation.formats.size() == 1) break;
    rows.push_back(accuracy_row(fmt::format("{} shapes", each.format->name), each.shapes));
    if (each.networks.cases > 0)
      rows.push_back(accuracy_row(fmt::format("{} networks", each.format->name), each.networks));
    regrets.push_back(fmt::format("{} for {}", percent_text(each.regret), each.format->name));
  }
  page.table(rows);
  page.paragraph(fmt::format(
      "Following the advice takes {} longer than the fastest measured path, on average "
      "(the regret){}{}.",
      percent_text(validation.regret), regrets.empty() ? "" : ": ", list_text(regrets)));
  if (networks && networks->answer.questions > 0) {
    const auto& [questions, mean, worst_confident] = networks->answer;
    page.paragraph(
        fmt::format("For the networks ({}), the regret is {} over {}, and the worst loss of a "
                    "confident verdict {}.",
                    list_text(networks->names), percent_text(mean),
                    counted_text(questions, "question"), percent_text(worst_confident)));
  }
  if (validation.unpredicted > 0) {
    page.paragraph(fmt::format("Not predicted, for want of other shapes on the path: {}.",
                               counted_text(validation.unpredicted, "case")));
  }
}

std::string validation_text(const Validation& validation) {
  Page page;
  write_accuracy_table(validation, page);
  Page::Rows rows = accuracy_header("path");
  for (const auto& [path, accuracy] : accuracy_by_path(validation))
    rows.push_back(accuracy_row(path, accuracy));
  page.table(rows);
  write_widest_misses(validation.held_out, "The widest misses:", page);
  if (validation.networks)
    write_widest_misses(validation.networks->held_out, "Those of networks:", page);
  return page.text();
}

}  // namespace breakeven
