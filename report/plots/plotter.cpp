// Handing figures to the matplotlib script, and writing the pages that show them.
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <nlohmann/json.hpp>
#include <system_error>

#include "report/report.h"
#include "support/files.h"
#include "support/input/text.h"
#include "support/own_files.h"
#include "support/process/child.h"
#include "support/require.h"

namespace breakeven {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlotAxis, label, scale, rows, row_ends)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Series, label, colour, marker, line, size, points, hollow_points,
                                   curve, band)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Area, label, colour, hatch, boxes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rule, label, axis, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Panel, title, x, y, series, areas, rules)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plot, title, panels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Figure, name, title, groups)

namespace {

// The script's own status for a failure. Any other comes from a Python that cannot run it.
constexpr int drawing_failed_status = 4;

// A child's input or output, which needs neither a disk nor a second thread to empty a pipe.
std::shared_ptr<std::FILE> memory_file(std::string_view content) {
  const int descriptor = memfd_create("plot", MFD_CLOEXEC);
  if (descriptor < 0 ||
      pwrite(descriptor, content.data(), content.size(), 0) != std::ssize(content))
    throw std::system_error(errno, std::generic_category(), "cannot hand over the plots' data");
  return {fdopen(descriptor, "r+"), std::fclose};
}

std::vector<std::string> python_candidates(const std::filesystem::path& prefix) {
  const char* chosen = std::getenv("BREAKEVEN_PYTHON");
  if (chosen != nullptr && *chosen != '\0') return {chosen};
  // The conda environment that scripts/run.sh makes comes first, since nothing activates it. The
  // python3 on PATH is often one that does not see the system's matplotlib.
  return {prefix / "env/bin/python3", "python3", prefix / "bin/python3", "/usr/bin/python3"};
}

// What went wrong, which is empty where they were drawn; nothing where no Python can draw them.
// The script is beside the program's own folder, so that an installation can be moved.
std::optional<std::string> draw_figures(const std::vector<Figure>& figures,
                                        const std::filesystem::path& folder, bool svg) {
  const auto prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  const auto script = prefix / "share/breakeven/plot.py";
  if (!std::filesystem::exists(script))
    return script.string() + " is missing; install breakeven again";
  const std::string data = nlohmann::json(figures).dump();
  for (const std::string& python : python_candidates(prefix)) {
    const auto output = memory_file("");
    const auto input = memory_file(data);
    Child child([&](Channel& /*channel*/) {
      dup2(fileno(input.get()), STDIN_FILENO);
      for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(fileno(output.get()), stream);
      // -B keeps Python's caches out of the installation.
      return execlp(python.c_str(), python.c_str(), "-B", script.c_str(),
                    std::filesystem::absolute(folder).c_str(), svg ? "--svg" : nullptr, nullptr);
    });
    while (!child.ended()) child.poll();
    const std::optional<int> status = child.exit_status();
    if (status == 0) return "";
    if (!status) return python + ' ' + child.cause_of_end();
    if (status != drawing_failed_status) continue;
    const std::string text = read_file(fmt::format("/proc/self/fd/{}", fileno(output.get())));
    const std::string_view said = trimmed(text);
    return said.empty() ? python + " failed" : printable(said.substr(said.rfind('\n') + 1));
  }
  return std::nullopt;
}

}  // namespace

WrittenReport write_with_plots(const std::filesystem::path& folder,
                               const std::vector<Figure>& figures, bool svg,
                               const std::function<void(Page&, std::string_view)>& write) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  require(!error, "cannot create {}: {}", folder.string(), error.message());
  const std::vector<std::filesystem::path> earlier = own_plots(folder);
  for (const std::filesystem::path& plot : earlier) svg = svg || plot.extension() == ".svg";
  const std::filesystem::path file = folder / "report.html";
  require_replaceable(file, FileKind::report);
  for (const Figure& figure : figures) {
    require_replaceable(folder / (figure.name + ".png"), FileKind::plot);
    if (svg) require_replaceable(folder / (figure.name + ".svg"), FileKind::plot);
  }
  const auto save = [&](const char* name, Page::Format format, std::string_view why_no_plots) {
    Page page(format);
    write(page, why_no_plots);
    write_own_file(folder / name, FileKind::report, page.text());
  };
  // The text comes first, so that it is there whatever becomes of the plots.
  save("report.md", Page::Format::markdown, "");
  for (const std::filesystem::path& plot : earlier) std::filesystem::remove(plot);
  const std::optional<std::string> failure = draw_figures(figures, folder, svg);
  if (failure == "") {
    save("report.html", Page::Format::html, "");
    return {file};
  }
  const std::string why = failure.value_or(
      "no Python with matplotlib 3.6 or later was found. Install it (apt install "
      "python3-matplotlib, or pip install matplotlib) or name such a Python in "
      "BREAKEVEN_PYTHON, then run 'breakeven report' on this folder");
  // The cause of a failure may hold a local path, and the report is for sharing.
  const std::string shown =
      failure ? "drawing them failed; 'breakeven report' on this folder says why." : why + '.';
  save("report.md", Page::Format::markdown, shown);
  save("report.html", Page::Format::html, shown);
  fmt::print(stderr, "warning: the report has no plots: {}\n", why);
  return {file, "", failure.has_value()};
}

}  // namespace breakeven
