// The answer for two versions over a size: for a terminal, and as a report with its plot.
#include <fmt/ranges.h>

#include <cmath>

#include "report/report.h"
#include "report/words.h"
#include "support/files.h"
#include "support/lists.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

std::string size_text(const SizeResult& size) { return count_text(static_cast<double>(size.n)); }

std::string rough_size_text(double n) { return count_text(std::round(significant(n, 2))); }

// A CPU that runs a GPU's code is never called a GPU.
std::string device_word(const SizeAnswer& answer) {
  return answer.verdict == Verdict::no_gpu ? answer.note(size_note::runtime, "OpenCL") : "the GPU";
}

std::string size_lead_text(const SizeResult& size) {
  return against_text(*size.offload, size.cpu, size.verdict);
}

bool wins_from_the_start(const SizeAnswer& answer) {
  return answer.break_even->at <= static_cast<double>(answer.sizes.front().n);
}

std::string size_finding(const SizeAnswer& answer) {
  const SizeResult& best = answer.best_for_offload();
  const std::string name = size_name(answer);
  if (!best.offload || answer.sizes.size() == 1) {
    const std::string where = answer.notes.contains(size_note::one_size)
                                  ? ""
                                  : fmt::format(" at {} = {}", name, size_text(best));
    return best.offload
               ? fmt::format("{} is {}{}", device_word(answer), size_lead_text(best), where)
               : fmt::format("a call takes {}{}", time_text(best.cpu.time_us), where);
  }
  if (!answer.break_even) {
    return fmt::format("{} never {}wins, up to {} = {}", device_word(answer),
                       best.verdict == Verdict::cpu ? "" : "clearly ", name,
                       size_text(answer.sizes.back()));
  }
  if (wins_from_the_start(answer)) {
    return fmt::format("{} wins from {} = {}, the smallest size tried", device_word(answer), name,
                       size_text(answer.sizes.front()));
  }
  return fmt::format("{} wins from about {} = {}", device_word(answer), name,
                     rough_size_text(answer.break_even->at));
}

std::string size_headline(const SizeAnswer& answer) {
  std::string finding = size_finding(answer);
  // The interval's ends are rounded outwards, so that it never shrinks to a point.
  if (const auto& from = answer.break_even; from && !wins_from_the_start(answer))
    finding += fmt::format(" ({} to {})", count_text(two_digits(from->low, std::floor)),
                           count_text(two_digits(from->high, std::ceil)));
  const std::string name = printable(answer.name);
  if (answer.verdict == Verdict::offload) return fmt::format("{}: {}.", name, finding);
  if (answer.verdict == Verdict::no_gpu)
    return fmt::format("{}: cannot tell, since no GPU was measured. On this device, {}.", name,
                       finding);
  if (answer.verdict == Verdict::depends)
    return fmt::format("{}: it depends on {}; {}.", name, size_name(answer), finding);
  return fmt::format("{}: {}; {}.", name, verdict_words(answer), finding);
}

bool has_several_offloads(const SizeAnswer& answer) {
  return std::ranges::count_if(answer.curves, is_offload, &SizeCurve::path) > 1;
}

// Another mode is named only where it is clearly faster, and by enough to matter.
void add_mode_point(std::vector<std::string>& points, const SizeAnswer& answer) {
  const auto won = only(answer.sizes, [](auto& size) { return size.verdict == Verdict::offload; });
  if (won.empty() || !has_several_offloads(answer)) return;
  points.push_back(fmt::format("Use {}.", explained_path_text(answer.mode)));
  const SizeCurve& curve = *std::ranges::find(answer.curves, answer.mode, &SizeCurve::path);
  const auto own = [&](const SizeResult& at) { return curve.at(static_cast<double>(at.n)).time; };
  const auto loss = [&](const SizeResult& at) { return own(at).time_us / at.offload->time_us; };
  const SizeResult& worst = *std::ranges::max_element(won, {}, loss);
  if (loss(worst) < 1.2 || own(worst).low_us <= worst.offload->high_us) return;
  points.back() += fmt::format(" At {} = {}, {} is {}.", size_name(answer), size_text(worst),
                               worst.offload->path, against_text(*worst.offload, own(worst)));
}

void add_trend_point(std::vector<std::string>& points, const SizeAnswer& answer) {
  const auto& cost = answer.marginal;
  if (!cost || answer.sizes.back().verdict != Verdict::cpu) return;
  const std::string costs =
      fmt::format("Each further element costs {} {} and the CPU {}", device_word(answer),
                  time_text(cost->offload_us), time_text(cost->cpu_us));
  points.push_back(cost->meet_at_n
                       ? fmt::format("{}, so it may win from about {} = {}: try larger sizes.",
                                     costs, size_name(answer), rough_size_text(*cost->meet_at_n))
                       : costs + ", so the gap only grows.");
}

void add_time_point(std::vector<std::string>& points, const SizeResult& size) {
  if (!size.phases) return;
  const auto& [upload_us, kernel_us, download_us] = *size.phases;
  const auto share = [all_us = upload_us + kernel_us + download_us](double part_us) {
    return std::lround(100 * part_us / all_us);
  };
  points.push_back(
      fmt::format("There the upload takes {}% of its time, the launch and kernel {}%, and the "
                  "download {}%.",
                  share(upload_us), share(kernel_us), share(download_us)));
}

void add_warm_up_point(std::vector<std::string>& points, const SizeAnswer& answer) {
  if (!answer.warm_up) return;
  const double calls = answer.warm_up->repaid_after_calls.value_or(0);
  points.push_back(fmt::format(
      "Its first call takes {}{}.", time_text(answer.warm_up->first_call_us),
      calls > 0 ? fmt::format(", which {} of that size repay{}",
                              counted_text(significant(calls, 2), "call"), calls > 1 ? "" : "s")
                : ""));
}

std::vector<std::string> size_points(const SizeAnswer& answer) {
  if (!answer.best_offload) return {};
  std::vector<std::string> points;
  std::vector<std::string> later;
  for (const Crossing& crossing : answer.crossings) {
    if (crossing.at <= answer.break_even->at) continue;
    later.push_back(fmt::format("{} again from about {}", crossing.offload_wins ? "wins" : "loses",
                                rough_size_text(crossing.at)));
  }
  if (!later.empty()) points.push_back(fmt::format("It {}.", fmt::join(later, ", and ")));
  add_mode_point(points, answer);
  const SizeResult& best = answer.best_for_offload();
  if (answer.sizes.size() > 1) {
    points.push_back(fmt::format("At best {} is {}, at {} = {}.", device_word(answer),
                                 size_lead_text(best), size_name(answer), size_text(best)));
  }
  add_time_point(points, best);
  add_warm_up_point(points, answer);
  add_trend_point(points, answer);
  if (answer.break_even && answer.notes.contains(size_note::cpu_build))
    points.emplace_back(
        "A faster function, with SIMD or threads, would raise the break-even size.");
  return points;
}

// What follows the times, in the text and in the report.
void add_size_ending(Page& page, const SizeAnswer& answer) {
  Wording wording;
  add_notes(wording, answer);
  page.bullets(wording.caveats);
  for (const char* key : {size_note::estimate, size_note::next_step}) {
    if (answer.notes.contains(key)) page.paragraph(answer.note(key));
  }
}

// `most` of them at even steps, with the one nearest to the break-even.
std::vector<SizeResult> shown_sizes(const SizeAnswer& answer, int most) {
  std::set<std::int64_t> shown = {answer.best_for_offload().n};
  if (answer.break_even) shown.insert(answer.nearest(answer.break_even->at).n);
  const auto first = static_cast<double>(answer.sizes.front().n);
  const double span = static_cast<double>(answer.sizes.back().n) / first;
  for (int i = 0; i < most; ++i)
    shown.insert(answer.nearest(first * std::pow(span, i / (most - 1.0))).n);
  return only(answer.sizes, [&](const SizeResult& size) { return shown.contains(size.n); });
}

// A table leaves out a column whose cells are all empty.
void write_sizes(const SizeAnswer& answer, const std::vector<SizeResult>& sizes, bool with_steps,
                 Page& page) {
  const bool threaded =
      std::ranges::any_of(answer.sizes, [](const SizeResult& any) { return any.cpu.threads > 1; });
  Page::Rows rows = {{size_name(answer), "CPU", "threads", "offload", device_word(answer) + " is",
                      "fastest path", "upload", "launch and kernel", "download"}};
  for (const SizeResult& size : sizes) {
    rows.push_back({answer.notes.contains(size_note::one_size) ? "" : size_text(size),
                    time_text(size.cpu.time_us),
                    threaded ? count_text(size.cpu.threads.value_or(1)) : "",
                    size.offload ? time_text(size.offload->time_us) : "",
                    size.offload ? size_lead_text(size) : "",
                    has_several_offloads(answer) ? size.offload->path : ""});
    for (const auto step_us : {&Phases::upload_us, &Phases::kernel_us, &Phases::download_us})
      rows.back().push_back(with_steps && size.phases ? time_text(*size.phases.*step_us) : "");
  }
  page.table(rows);
}

std::string size_machine_text(const SizeAnswer& answer) {
  std::string cpu = answer.machine.cpu.empty() ? "A CPU" : shortened(answer.machine.cpu, 60);
  const std::string device = shortened(answer.machine.device, 60);
  if (device.empty() || !answer.best_offload) return cpu;
  return answer.machine.device_type == "cpu"
             ? fmt::format("{}, {} on the CPU ({})", cpu, device_word(answer), device)
             : cpu + " with " + device;
}

Figure sweep_figure(const SizeAnswer& answer) {
  Panel times{.title = "One call",
              .x = {.label = size_name(answer), .scale = "count"},
              .y = {.label = "time (µs)"}};
  // Earlier series lie on top.
  std::vector<SizeCurve> curves = answer.curves;
  const auto stands_out = [&](auto& path) { return !is_offload(path) || path == answer.mode; };
  std::ranges::stable_partition(curves, stands_out, &SizeCurve::path);
  for (const SizeCurve& curve : curves) {
    Series& series = add_path_series(times, traits_of(curve.path), curve.path);
    series.size = stands_out(curve.path) ? 0.9 : 0.5;
    series.line = stands_out(curve.path) ? "-" : ":";
    for (const auto& [n, timing] : curve.points) {
      series.points.push_back({static_cast<double>(n), timing.time_us});
      if (stands_out(curve.path))
        series.band.push_back({static_cast<double>(n), timing.low_us, timing.high_us});
    }
    series.curve = series.points;
  }
  for (const Crossing& crossing : answer.crossings)
    times.rules.push_back({"crossing at " + rough_size_text(crossing.at), "x", crossing.at});

  Panel shares{
      .title = "Where the fastest offload's time goes",
      .x = {.label = "share of the three steps (%)", .scale = "percent"},
      .y = {.label = size_name(answer), .scale = "rows"},
      .areas = {{"upload", "#E69F00"}, {"launch and kernel", "#009E73"}, {"download", "#56B4E9"}}};
  for (const SizeResult& size : shown_sizes(answer, 8)) {
    if (!size.phases) continue;
    const auto& [upload_us, kernel_us, download_us] = *size.phases;
    add_bar(shares, {upload_us, kernel_us, download_us}, upload_us + kernel_us + download_us,
            size_text(size), time_text(size.offload->time_us));
  }
  Plot plot{size_machine_text(answer), {times}};
  if (!shares.y.rows.empty()) plot.panels.push_back(shares);
  return {
      "kernel", fmt::format("{}: {}", shortened(answer.name, 40), size_finding(answer)), {plot}};
}

void write_each_size(const SizeAnswer& answer, Page& page) {
  if (answer.best_for_offload().phases) {
    page.paragraph(
        "Times are medians of calls in a hot loop, from and to ordinary memory. The three steps "
        "are timed apart, each with a wait of its own, so they add up to more than the call.");
  }
  write_sizes(answer, answer.sizes, true, page);
}

void write_each_path(const SizeAnswer& answer, Page& page) {
  Page::Rows rows = {{size_name(answer)}};
  for (const SizeCurve& curve : answer.curves) rows[0].push_back(curve.path);
  for (const SizeResult& size : answer.sizes) {
    Page::Row& row = rows.emplace_back(Page::Row{size_text(size)});
    for (const SizeCurve& curve : answer.curves)
      row.push_back(curve.points.contains(size.n) ? time_text(curve.points.at(size.n).time_us)
                                                  : "");
  }
  page.table(rows);
}

}  // namespace

std::string size_answer_text(const SizeAnswer& answer) {
  Page page;
  page.paragraph(size_headline(answer), size_machine_text(answer));
  page.bullets(size_points(answer));
  write_sizes(answer, shown_sizes(answer, 4), false, page);
  add_size_ending(page, answer);
  return page.text();
}

WrittenReport write_size_report(const SizeAnswer& answer, const std::filesystem::path& folder,
                                const ReportOptions& options) {
  const Figure figure = sweep_figure(answer);
  const std::string device = answer.verdict == Verdict::no_gpu ? device_word(answer) : "GPU";
  const auto write = [&](Page& page, std::string_view why_no_plot) {
    page.heading(1, "breakeven: " + size_machine_text(answer));
    page.heading(2, size_headline(answer));
    if (answer.sizes.size() > 1) page.explorer(size_explorer(answer, device, options));
    page.bullets(size_points(answer));
    why_no_plot.empty()
        ? page.image(figure.title, folder / (figure.name + ".png"))
        : page.paragraph("The plot is missing; 'breakeven report' on this folder says why.");
    add_size_ending(page, answer);
    page.heading(2, "Each size");
    write_each_size(answer, page);
    page.heading(2, "Each path", true);
    write_each_path(answer, page);
    page.heading(2, "The machine", true);
    page.table(machine_rows(answer.machine));
  };
  WrittenReport report = write_with_plots(folder, {figure}, options.svg, write);
  Page tables;
  if (options.verbose) write_each_size(answer, tables);
  report.summary =
      fmt::format("{}\n{}Report: {}\n", size_answer_text(answer),
                  options.verbose ? tables.text() + '\n' : "", printable(report.file.string()));
  return report;
}

}  // namespace breakeven
