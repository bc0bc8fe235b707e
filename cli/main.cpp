// The breakeven command: parsing, and turning errors into exit statuses.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <type_traits>

#include "breakeven/error.h"
#include "cases/files.h"
#include "cli/command.h"

namespace breakeven {
namespace {

std::string examples_footer(const std::vector<std::string>& examples) {
  std::string footer = "Examples:";
  for (const std::string& example : examples) footer += "\n  " + example;
  return footer;
}

// CLI11 reads "010" as octal and accepts "nan".
template <typename Number>
Number decimal_argument(const std::string& name, const std::string& text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto read = std::from_chars(text.data(), end, value);
  if (read.ec == std::errc::result_out_of_range) {
    throw InputError(fmt::format("{}: {} is out of range", name, text));
  }
  if (read.ec != std::errc{} || read.ptr != end || !std::isfinite(static_cast<double>(value))) {
    throw InputError(fmt::format("{}: '{}' is not a {}", name, text,
                                 std::is_integral_v<Number> ? "whole number" : "number"));
  }
  return value;
}

int parse_and_run(int argc, char** argv) {
  CLI::App app("Would a GPU beat the CPU on your matrix-vector work, once copies are paid for?",
               "breakeven");
  app.set_version_flag("--version", "breakeven " BREAKEVEN_VERSION);
  app.footer(examples_footer({"breakeven run --quick",
                              "breakeven advise --profile profile.json --rows 1152 --cols 128",
                              "breakeven advise --profile profile.json --workload lpcnet"}));
  app.require_subcommand(0, 1);
  Command::Action chosen;
  for (const auto add : {add_run, add_fit, add_advise, add_validate, add_report, add_export,
                         add_ratios, add_devices, add_check_kernel, add_soak}) {
    add(Command(app, chosen));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw InputError(fmt::format("{} (see --help)", error.what()));
  }
  if (!chosen) throw InputError("name a command, such as 'breakeven run' (see --help)");
  const int status = chosen();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw std::runtime_error(fmt::format("cannot write the output: {}", std::strerror(errno)));
  }
  return status;
}

}  // namespace

Command Command::subcommand(const std::string& name, const std::string& summary,
                            const std::vector<std::string>& examples) {
  return {*app_->add_subcommand(name, summary)->footer(examples_footer(examples)), *chosen_};
}

template <typename Value>
void Command::option(const std::string& names, Value& value, const std::string& help, Need need) {
  CLI::Option* added = nullptr;
  if constexpr (requires { value.has_value(); }) {
    using Number = typename Value::value_type;
    const auto read = [&value, names](const std::string& text) {
      value = decimal_argument<Number>(names, text);
    };
    added = app_->add_option_function<std::string>(names, read, help)
                ->type_name(std::is_integral_v<Number> ? "N" : "X");
  } else {
    added = app_->add_option(names, value, help);
  }
  added->required(need == Need::required);
}

using Text = const std::string&;
template void Command::option(Text, std::string&, Text, Need);
template void Command::option(Text, std::vector<std::string>&, Text, Need);
template void Command::option(Text, std::optional<std::int64_t>&, Text, Need);
template void Command::option(Text, std::optional<double>&, Text, Need);

void Command::flag(const std::string& names, bool& value, const std::string& help) {
  app_->add_flag(names, value, help);
}

void Command::action(Action action) {
  app_->callback([chosen = chosen_, action = std::move(action)] { *chosen = action; });
}

}  // namespace breakeven

int main(int argc, char** argv) {
  try {
    return breakeven::parse_and_run(argc, argv);
  } catch (const std::exception& error) {
    // A failed kernel build brings its log, so only input errors are held to one line.
    const bool usage = dynamic_cast<const breakeven::InputError*>(&error) != nullptr;
    const std::string message = usage ? breakeven::printable(error.what()) : error.what();
    std::fprintf(stderr, "breakeven: %s\n", message.c_str());
    return usage ? 2 : 1;
  }
}
