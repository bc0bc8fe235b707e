#include "report/kernel_answer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "breakeven/error.h"
#include "report/plots/plotter.h"
#include "report/words.h"
#include "support/files.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

std::string size_text(const SizeResult& size) { return count_text(static_cast<double>(size.n)); }

std::string rough_size_text(double n) { return count_text(std::round(significant(n, 2))); }

// A CPU that runs OpenCL is never called a GPU.
std::string device_word(const KernelAdvice& advice) {
  return advice.verdict == Verdict::no_gpu ? "OpenCL" : "the GPU";
}

bool wins_from_the_start(const KernelAdvice& advice) {
  return advice.break_even->n <= static_cast<double>(advice.sizes.front().n);
}

std::string kernel_finding(const KernelAdvice& advice) {
  if (!advice.break_even) {
    const bool ties = advice.best_for_offload().verdict == Verdict::too_close;
    return fmt::format("{} never {}wins, up to n = {}", device_word(advice), ties ? "clearly " : "",
                       size_text(advice.sizes.back()));
  }
  if (wins_from_the_start(advice)) {
    return fmt::format("{} wins from n = {}, the smallest size tried", device_word(advice),
                       size_text(advice.sizes.front()));
  }
  return fmt::format("{} wins from about n = {}", device_word(advice),
                     rough_size_text(advice.break_even->n));
}

// Its ends are rounded outwards, so that it never shrinks to a point.
std::string crossing_interval_text(const SizeCrossing& crossing) {
  const auto unit = [](double n) {
    return std::pow(10, std::max(0.0, std::floor(std::log10(n)) - 1));
  };
  return fmt::format(
      "{} to {}",
      count_text(std::floor(crossing.low_n / unit(crossing.low_n)) * unit(crossing.low_n)),
      count_text(std::ceil(crossing.high_n / unit(crossing.high_n)) * unit(crossing.high_n)));
}

std::string kernel_headline(const KernelAdvice& advice) {
  const bool has_interval = advice.break_even && !wins_from_the_start(advice);
  const std::string finding =
      kernel_finding(advice) +
      (has_interval ? " (" + crossing_interval_text(*advice.break_even) + ")" : "");
  const std::string name = printable(advice.kernel);
  if (advice.verdict == Verdict::offload) return fmt::format("{}: {}.", name, finding);
  if (advice.verdict == Verdict::no_gpu)
    return fmt::format("{}: no GPU was measured. On this CPU, {}.", name, finding);
  return fmt::format("{}: {}; {}.", name, verdict_text(advice.verdict), finding);
}

// Another mode is named only where it is clearly faster, and by enough to matter.
void add_mode_point(std::vector<std::string>& points, const KernelAdvice& advice) {
  std::vector<const SizeResult*> sizes;
  for (const SizeResult& size : advice.sizes) {
    if (size.verdict == Verdict::offload) sizes.push_back(&size);
  }
  if (sizes.empty()) return;
  const auto loss = [](const SizeCurve& curve, const SizeResult* size) {
    return std::max(1.0,
                    curve.at(static_cast<double>(size->n)).time.time_us / size->offload.time_us);
  };
  points.push_back(fmt::format("Use {}.", explained_path_text(advice.mode)));
  const SizeCurve& curve = *std::ranges::find(advice.curves, advice.mode, &SizeCurve::path);
  const SizeResult* worst =
      std::ranges::max(sizes, {}, [&](const SizeResult* size) { return loss(curve, size); });
  const PathTime own = curve.at(static_cast<double>(worst->n)).time;
  if (loss(curve, worst) < 1.2 || own.low_us <= worst->offload.high_us) return;
  points.back() += fmt::format(" At n = {}, {} is {}.", size_text(*worst), worst->offload.path,
                               against_text(worst->offload, own));
}

void add_trend_point(std::vector<std::string>& points, const KernelAdvice& advice) {
  const auto& cost = advice.marginal;
  if (!cost || advice.sizes.back().verdict != Verdict::cpu) return;
  const std::string costs =
      fmt::format("Each further element costs {} {} and the function {}", device_word(advice),
                  time_text(cost->offload_us), time_text(cost->cpu_us));
  points.push_back(cost->meet_at_n
                       ? fmt::format("{}, so it may win from about n = {}: raise --sizes.", costs,
                                     rough_size_text(*cost->meet_at_n))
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

std::vector<std::string> kernel_points(const KernelAdvice& advice) {
  std::vector<std::string> points;
  std::vector<std::string> later;
  for (const SizeCrossing& crossing : advice.crossings) {
    if (crossing.n <= advice.break_even->n) continue;
    later.push_back(fmt::format("{} again from about {}", crossing.offload_wins ? "wins" : "loses",
                                rough_size_text(crossing.n)));
  }
  if (!later.empty()) points.push_back(fmt::format("It {}.", fmt::join(later, ", and ")));
  add_mode_point(points, advice);
  const SizeResult& best = advice.best_for_offload();
  points.push_back(fmt::format("At best {} is {}, at n = {}.", device_word(advice),
                               against_text(best.offload, best.cpu), size_text(best)));
  add_time_point(points, best);
  add_trend_point(points, advice);
  return points;
}

std::vector<std::string> kernel_cautions(const KernelAdvice& advice) {
  std::vector<std::string> cautions;
  const std::string last_asked = advice.note(kernel_note::last_size);
  if (const std::string failure = advice.note(kernel_note::failure); !failure.empty()) {
    cautions.push_back(failure);
  } else if (!last_asked.empty() && last_asked != std::to_string(advice.sizes.back().n)) {
    cautions.push_back(fmt::format("Sizes above {} did not fit the time limit or the memory.",
                                   size_text(advice.sizes.back())));
  }
  const long cores = std::lround(advice.sizes.back().cpu_cores);
  cautions.push_back(fmt::format("The CPU function ran on {}, built by {}.",
                                 cores > 1 ? fmt::format("{} cores", cores) : "one core",
                                 advice.note(kernel_note::cpu_build)));
  if (advice.break_even)
    cautions.emplace_back(
        "A faster function, with SIMD or threads, would raise the break-even size.");
  if (const std::string arrays = advice.note(kernel_note::both_ways); !arrays.empty()) {
    cautions.push_back(arrays +
                       " went both ways; --out saves the upload of an array that is only written.");
  }
  return cautions;
}

// `most` of them at even steps, with the one nearest to the break-even.
std::vector<const SizeResult*> shown_sizes(const KernelAdvice& advice, int most) {
  std::set<const SizeResult*> shown = {&advice.best_for_offload()};
  if (advice.break_even) shown.insert(&advice.nearest(advice.break_even->n));
  const auto first = static_cast<double>(advice.sizes.front().n);
  const double span = static_cast<double>(advice.sizes.back().n) / first;
  for (int i = 0; i < most; ++i)
    shown.insert(&advice.nearest(first * std::pow(span, i / (most - 1.0))));
  return {shown.begin(), shown.end()};
}

Page::Row size_header(const KernelAdvice& advice) {
  return {"n", "function", "offload", device_word(advice) + " is", "fastest mode"};
}

Page::Row size_row(const SizeResult& size) {
  return {size_text(size), time_text(size.cpu.time_us), time_text(size.offload.time_us),
          against_text(size.offload, size.cpu), size.offload.path};
}

std::string kernel_machine_text(const Machine& machine) {
  const std::string cpu = shortened(machine.cpu, 60);
  const std::string device = shortened(machine.device, 60);
  return machine.device_type == "cpu" ? fmt::format("{}, OpenCL on the CPU ({})", cpu, device)
                                      : cpu + " with " + device;
}

Figure kernel_figure(const KernelAdvice& advice) {
  Panel times{.title = "One call, copies and waits included",
              .x = {.label = "n", .scale = "count"},
              .y = {.label = "time (µs)"}};
  // Earlier series lie on top.
  std::vector<SizeCurve> curves = advice.curves;
  std::ranges::stable_partition(curves, [&](const SizeCurve& curve) {
    return !is_offload(curve.path) || curve.path == advice.mode;
  });
  for (const SizeCurve& curve : curves) {
    Series& series = add_path_series(times, traits_of(curve.path), curve.path);
    const bool stands_out = !is_offload(curve.path) || curve.path == advice.mode;
    series.size = stands_out ? 0.9 : 0.5;
    series.line = stands_out ? "-" : ":";
    for (const auto& [n, timing] : curve.points) {
      series.points.push_back({static_cast<double>(n), timing.time_us});
      if (stands_out)
        series.band.push_back({static_cast<double>(n), timing.low_us, timing.high_us});
    }
    series.curve = series.points;
  }
  for (const SizeCrossing& crossing : advice.crossings)
    times.rules.push_back({"crossing at " + rough_size_text(crossing.n), "x", crossing.n});

  Panel shares{
      .title = "Where the fastest offload's time goes",
      .x = {.label = "share of the three steps (%)", .scale = "percent"},
      .y = {.label = "n", .scale = "rows"},
      .areas = {{"upload", "#E69F00"}, {"launch and kernel", "#009E73"}, {"download", "#56B4E9"}}};
  for (const SizeResult* size : shown_sizes(advice, 8)) {
    if (!size->phases) continue;
    const std::array parts = {size->phases->upload_us, size->phases->kernel_us,
                              size->phases->download_us};
    const auto row = static_cast<double>(shares.y.rows.size());
    double left = 0;
    for (std::size_t part = 0; part < parts.size(); ++part) {
      const double right = left + 100 * parts.at(part) / (parts[0] + parts[1] + parts[2]);
      shares.areas[part].boxes.push_back({left, right, row - 0.35, row + 0.35});
      left = right;
    }
    shares.y.rows.push_back(size_text(*size));
    shares.y.row_ends.push_back(time_text(size->offload.time_us));
  }
  PanelGroup group{kernel_machine_text(advice.machine), {times}};
  if (!shares.y.rows.empty()) group.panels.push_back(shares);
  return {"kernel",
          fmt::format("{}: {}", shortened(advice.kernel, 40), kernel_finding(advice)),
          {group}};
}

std::string kernel_markdown(const KernelAdvice& advice, const Figure& figure,
                            std::string_view no_plot) {
  Page page(Page::Format::markdown);
  page.heading(1, "breakeven: " + kernel_machine_text(advice.machine));
  page.heading(2, kernel_headline(advice));
  page.bullets(kernel_points(advice));
  no_plot.empty() ? page.image(figure.title, figure.name + ".png") : page.paragraph(no_plot);
  page.bullets(kernel_cautions(advice));

  page.heading(2, "Each size");
  page.paragraph(
      "Times are medians of calls in a hot loop, from and to ordinary memory. The three steps are "
      "timed apart, each with a wait of its own, so they add up to more than the call.");
  Page::Rows rows = {size_header(advice)};
  rows[0].insert(rows[0].end(), {"upload", "launch and kernel", "download"});
  for (const SizeResult& size : advice.sizes) {
    const Phases phases = size.phases.value_or(Phases());
    Page::Row& row = rows.emplace_back(size_row(size));
    for (const double part_us : {phases.upload_us, phases.kernel_us, phases.download_us})
      row.push_back(size.phases ? time_text(part_us) : "");
  }
  page.table(rows);

  page.heading(2, "Each memory mode");
  rows = {{"n"}};
  for (const SizeCurve& curve : advice.curves) rows[0].push_back(curve.path);
  for (const SizeResult& size : advice.sizes) {
    Page::Row& row = rows.emplace_back(Page::Row{size_text(size)});
    for (const SizeCurve& curve : advice.curves)
      row.push_back(curve.points.contains(size.n) ? time_text(curve.points.at(size.n).time_us)
                                                  : "");
  }
  page.table(rows);
  return page.text();
}

}  // namespace

std::string kernel_text(const KernelAdvice& advice) {
  Page::Rows rows = {size_header(advice)};
  for (const SizeResult* size : shown_sizes(advice, 4)) rows.push_back(size_row(*size));
  Page page;
  page.paragraph(kernel_headline(advice), kernel_machine_text(advice.machine));
  page.bullets(kernel_points(advice));
  page.table(rows);
  page.bullets(kernel_cautions(advice));
  return page.text();
}

WrittenReport write_kernel_report(const KernelAdvice& advice, const std::filesystem::path& folder,
                                  bool svg) {
  std::error_code error;
  if (std::filesystem::create_directories(folder, error); error)
    throw InputError(fmt::format("cannot create {}: {}", folder.string(), error.message()));
  const Figure figure = kernel_figure(advice);
  // The text comes first, so that it is there whatever becomes of the plot.
  WrittenReport written{.file = folder / "report.md"};
  written.summary =
      fmt::format("{}\nReport: {}\n", kernel_text(advice), printable(written.file.string()));
  write_file_atomically(written.file, kernel_markdown(advice, figure, ""));
  const Drawn drawn = draw_figures({figure}, folder, svg);
  if (drawn.outcome == Drawn::Outcome::done) return written;
  written.warning = "the report has no plot: " + drawn.message;
  written.plots_failed = drawn.outcome == Drawn::Outcome::failed;
  write_file_atomically(
      written.file,
      kernel_markdown(advice, figure,
                      "The plot is missing; 'breakeven report' on this folder says why."));
  return written;
}

}  // namespace breakeven
