// breakeven time-python: a user's two Python functions against each other.
#include "cli/time_python.h"

#include <fmt/format.h>

#include <memory>

#include "breakeven/error.h"
#include "cli/command.h"
#include "support/host.h"

namespace breakeven {

void PythonSweep::declare(Command& command, const std::string& default_sizes) {
  command.option("--python", python, "The Python that has your runtime (default: python3)");
  command.option("--tolerance", tolerance, "Allowed relative error (default: by the arithmetic)");
  flags.declare(command, default_sizes);
}

void PythonSweep::pass_on(Command& command, const std::string& flag, const char* form,
                          const char* help) {
  const auto keep = [this, flag](const std::string& use) { words.push_back(flag + '=' + use); };
  command.repeated(flag, form, keep, help);
}

int PythonSweep::run(SweptWork work) const {
  SizeRange range(flags.sizes.empty() ? "1..64M" : flags.sizes);
  range.is_open = flags.sizes.empty();
  if (tolerance.value_or(0) < 0) throw InputError("--tolerance must not be negative");
  // Loading the user's work may take long, so what can be refused before it is.
  if (!flags.folder.empty()) RunFolder::check(flags.folder, {"report.md", "kernel.png"});
  const auto program = std::filesystem::read_symlink("/proc/self/exe");
  const auto script = program.parent_path().parent_path() / "share/breakeven/python/serve.py";
  if (!exists(script))
    throw std::runtime_error(script.string() + " is missing; install breakeven again");

  SupervisorOptions options = sweep_time_limits(flags.quick, 0);
  // -u, since the process is killed in the end, and what the user's code printed would be lost.
  options.server = {python,
                    "-B",
                    "-u",
                    script,
                    fmt::format("--seconds={}", options.seconds),
                    "--program=" + program.string()};
  options.server.insert(options.server.end(), words.begin(), words.end());
  if (tolerance) options.server.push_back(fmt::format("--tolerance={}", *tolerance));
  Supervisor supervisor(options);
  ResultsLog& log = supervisor.log();
  log.describe({{"cpu", host_cpu_name()}, {"breakeven_version", BREAKEVEN_VERSION}});
  if (log.context().contains(fmt::format("note:{}", size_note::one_size))) {
    if (!range.is_open) throw InputError("--sizes: the model has no open size to give them to");
    range = SizeRange("1");
  }
  work.repetition_seconds = 0.012;
  return sweep_and_answer(supervisor, work, range, flags);
}

void add_time_python(Command parent) {
  const auto file = std::make_shared<std::string>();
  const auto sweep = std::make_shared<PythonSweep>();
  Command command = parent.subcommand(
      "time-python", "Find the size from which your Python function for the GPU beats the CPU's",
      {"breakeven time-python work.py --quick",
       "breakeven time-python work.py --sizes 16..1M --python .venv/bin/python"});
  command.option("file", *file, "Defines cpu, gpu, and make(n) for their arguments",
                 Command::Need::required);
  // The socket of `breakeven.compare`, whose own process has the functions.
  sweep->pass_on(command, "--caller", "FD", "");
  sweep->declare(command, "from 1, while time and memory allow");
  command.action([file, sweep] {
    sweep->words.push_back("--functions=" + *file);
    return sweep->run({work_name(*file), "make() or cpu()", "gpu()"});
  });
}

}  // namespace breakeven
