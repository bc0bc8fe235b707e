#include "support/process/command.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <type_traits>

#include "breakeven/error.h"
#include "support/files.h"
#include "support/require.h"

namespace breakeven {
namespace {

std::string examples_footer(const std::vector<std::string>& examples) {
  std::string footer = "Examples:";
  for (const std::string& example : examples) footer += "\n  " + example;
  return footer;
}

// Last word first, as CLI11 takes them. It would give "--device=" the next word as its value.
std::vector<std::string> reversed_words(int argc, char** argv) {
  std::vector<std::string> words;
  for (int i = argc - 1; i > 0; --i) {
    const std::string_view word = argv[i];
    const bool empty_value = word.starts_with("--") && word.find('=') == word.size() - 1;
    if (empty_value) words.emplace_back();
    words.emplace_back(word.substr(0, word.size() - (empty_value ? 1 : 0)));
  }
  return words;
}

int parse_and_run(CLI::App& app, int argc, char** argv,
                  const std::function<void(Command)>& declare) {
  Command::Action chosen;
  declare(Command(app, chosen));
  try {
    app.parse(reversed_words(argc, argv));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw InputError(fmt::format("{} (see --help)", error.what()));
  }
  require(chosen != nullptr, "name a command, such as 'breakeven run' (see --help)");
  const int status = chosen();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw std::runtime_error(fmt::format("cannot write the output: {}", std::strerror(errno)));
  }
  return status;
}

}  // namespace

template <typename Number>
Number decimal_number(const std::string& text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto read = std::from_chars(text.data(), end, value);
  require(read.ec != std::errc::result_out_of_range, "{} is out of range", text);
  require(read.ec == std::errc{} && read.ptr == end && std::isfinite(static_cast<double>(value)),
          "'{}' is not a {}", text, std::is_integral_v<Number> ? "whole number" : "number");
  return value;
}

template std::int64_t decimal_number(const std::string&);
template double decimal_number(const std::string&);

std::int64_t size_in_bytes(const std::string& text) {
  double count = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), count);
  const std::string unit = CLI::detail::to_lower(CLI::detail::trim_copy(read.ptr));
  const std::size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(unit[0]) + 1;
  const std::string rest = unit.substr(power > 0 ? 1 : 0);
  const bool is_unit = rest.empty() || rest == "b" || (power > 0 && rest == "ib");
  require(read.ec == std::errc{} && is_unit, "'{}' is not a size, such as 4096, 64K or 200M", text);
  const double bytes = std::ldexp(count, 10 * static_cast<int>(power));
  require(bytes >= 1 && bytes <= 0x1p50, "a size must be from 1 to the limit of 1024T, not {}",
          text);
  return std::llround(bytes);
}

double time_in_us(const std::string& text) {
  const std::map<std::string, double> units = {
      {"ns", 1e-3}, {"us", 1}, {"µs", 1}, {"ms", 1e3}, {"s", 1e6}};
  double count = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), count);
  const auto unit = units.find(CLI::detail::to_lower(CLI::detail::trim_copy(read.ptr)));
  require(read.ec == std::errc{} && unit != units.end() && count > 0,
          "'{}' is not a time above 0 with its unit, such as 10ms, 250us or 1s", text);
  return count * unit->second;
}

Command Command::subcommand(const std::string& name, const std::string& summary,
                            const std::vector<std::string>& examples) {
  return {*app_->add_subcommand(name, summary)->footer(examples_footer(examples)), *chosen_};
}

void Command::repeated(const std::string& names, const std::string& value_name,
                       const std::function<void(const std::string&)>& read,
                       const std::string& help) {
  const auto read_all = [names, read](const CLI::results_t& values) {
    for (const std::string& value : values) {
      try {
        read(value);
      } catch (const InputError& error) {
        throw InputError(fmt::format("{}={}: {}", names, value, error.what()));
      }
    }
    return true;
  };
  CLI::Option* added = app_->add_option(names, read_all, help)->type_name(value_name)->take_all();
  if (help.empty()) added->group("");
}

template <typename Value>
void Command::option(const std::string& names, Value& value, const std::string& help, Need need) {
  CLI::Option* added = nullptr;
  if constexpr (requires { value.has_value(); }) {
    using Number = typename Value::value_type;
    repeated(
        names, std::is_integral_v<Number> ? "N" : "X",
        [&value](const std::string& text) { value = decimal_number<Number>(text); }, help);
    added = app_->get_options().back()->multi_option_policy(CLI::MultiOptionPolicy::Throw);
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

void Command::flag(Text names, bool& value, Text help) { app_->add_flag(names, value, help); }

void Command::from_environment(Text name) {
  std::string variable = name.substr(2);
  for (char& c : variable) c = static_cast<char>(std::toupper(c));
  app_->get_option(name)->envname(variable);
}

void Command::keep_unknown(std::vector<std::string>& words) {
  app_->allow_extras()->parse_complete_callback([app = app_, &words] { words = app->remaining(); });
}

bool Command::given(Text name) const { return app_->count(name) > 0; }

void Command::action(Action action) {
  app_->final_callback([chosen = chosen_, action = std::move(action)] { *chosen = action; });
}

int run_command_line(Text name, Text summary, const std::vector<std::string>& examples, int argc,
                     char** argv, const std::function<void(Command)>& declare) {
  try {
    CLI::App app(summary, name);
    app.set_version_flag("--version", name + " " BREAKEVEN_VERSION);
    app.footer(examples_footer(examples))->require_subcommand(0, 1);
    return parse_and_run(app, argc, argv, declare);
  } catch (const std::exception& error) {
    // A failed kernel build brings its log, so only input errors are held to one line.
    const bool usage = dynamic_cast<const InputError*>(&error) != nullptr;
    const std::string message = usage ? printable(error.what()) : error.what();
    std::fprintf(stderr, "%s: %s\n", name.c_str(), message.c_str());
    return usage ? 2 : 1;
  }
}

}  // namespace breakeven
