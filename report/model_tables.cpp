#include "report/model_tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/fit/parameters.h"
#include "report/words.h"

namespace breakeven {
namespace {

std::string rate_text(const std::optional<double>& rate) {
  if (!rate) return "-";
  return *rate >= 100 ? fmt::format("{:.0f}", *rate) : fmt::format("{:.3g}", *rate);
}

std::string levels_text(const std::vector<Level>& levels) {
  std::vector<std::string> parts;
  for (const Level& level : levels) {
    parts.push_back(rate_text(level.gb_per_s));
    if (level.from_bytes > 0) parts.back() += " from " + bytes_text(level.from_bytes);
  }
  return parts.empty() ? "-" : fmt::format("{}", fmt::join(parts, ", "));
}

void write_cost_models(const std::vector<LawParameters>& laws, Family family, Page& page) {
  Page::Rows rows = {{"path", "shapes", "fixed µs", "in GB/s", "out GB/s", "batch GFLOP/s",
                      "upload of the weights", "reading weights, GB/s"}};
  for (const LawParameters& law : laws) {
    if (law.sparse != family.sparse || law.format != family.format) continue;
    const std::string path = path_text({.path = law.path, .io = law.io});
    if (!law.fitted) {
      rows.push_back({path, std::to_string(law.shapes), "", "", "", "", "", "too few shapes"});
      continue;
    }
    rows.push_back(
        {path, std::to_string(law.shapes), fmt::format("{:.3f}", law.fixed_us),
         rate_text(law.input_gb_per_s), rate_text(law.output_gb_per_s), rate_text(law.batch_gflops),
         law.handover_us
             ? fmt::format("{:.1f} µs, {} GB/s", *law.handover_us, rate_text(law.handover_gb_per_s))
             : "",
         levels_text(law.weight_levels)});
  }
  page.table(rows, fmt::format("{}{} shapes ('-': the data shows no such cost):",
                               family.sparse ? "Sparse" : "Dense", format_suffix(*family.format)));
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
  const std::vector<LawParameters> laws = law_parameters(profile);
  for (const Family family : Family::all()) write_cost_models(laws, family, page);
  Page::Rows rows = {{"path", "direction", "latency µs", "GB/s"}};
  for (const TransferParameters& transfer : transfer_parameters(profile)) {
    rows.push_back({transfer.path,
                    transfer.direction == Direction::to_device ? "to device" : "to host",
                    fmt::format("{:.1f}", transfer.latency_us), rate_text(transfer.gb_per_s)});
  }
  page.table(rows, "Transfers, each with the launch of a kernel that uses the bytes:");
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

void write_accuracy_details(const Validation& validation, Page& page) {
  Page::Rows rows = accuracy_header("path");
  for (const auto& [path, accuracy] : accuracy_by_path(validation))
    rows.push_back(accuracy_row(path, accuracy));
  page.table(rows);
  write_widest_misses(validation.held_out, "The widest misses:", page);
  if (validation.networks)
    write_widest_misses(validation.networks->held_out, "Those of networks:", page);
}

}  // namespace breakeven
