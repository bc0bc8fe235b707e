// Declaring a command line. It wraps CLI11, whose header takes ten seconds to compile in each file.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}  // namespace CLI

namespace breakeven {

/// The variables that options fill must live as long as the action: let the action own them.
class Command {
 public:
  enum class Need { optional, required };
  using Action = std::function<int()>;

  Command(CLI::App& app, Action& chosen) : app_(&app), chosen_(&chosen) {}

  /// `examples` holds whole command lines, which --help prints last.
  Command subcommand(const std::string& name, const std::string& summary,
                     const std::vector<std::string>& examples);

  /// `names` is "--rows" or "-o,--output"; one without a dash is positional. Value is std::string,
  /// std::vector<std::string>, std::optional<std::int64_t> or std::optional<double>. Numbers are
  /// decimal and finite.
  template <typename Value>
  void option(const std::string& names, Value& value, const std::string& help,
              Need need = Need::optional);
  /// `read` gets each value, and throws InputError for a bad one. Without `help` it is hidden.
  void repeated(const std::string& names, const std::string& value_name,
                const std::function<void(const std::string&)>& read, const std::string& help);
  void flag(const std::string& names, bool& value, const std::string& help);

  /// Where an option that is declared is not given, its name in upper case in the environment sets
  /// it.
  void from_environment(const std::string& name);
  /// Collects the words that no option takes, which would otherwise be an error.
  void keep_unknown(std::vector<std::string>& words);
  /// For an action: whether the option was set.
  [[nodiscard]] bool given(const std::string& name) const;

  /// What the subcommand does. It returns the exit status, or throws: InputError gives 2 and any
  /// other exception 1.
  void action(Action action);

 private:
  CLI::App* app_;
  Action* chosen_;
};

/// Parses the command line that `declare` describes, runs the chosen action, and returns the exit
/// status. An error is printed after the program's name.
int run_command_line(const std::string& name, const std::string& summary,
                     const std::vector<std::string>& examples, int argc, char** argv,
                     const std::function<void(Command)>& declare);

/// Decimal and finite, where CLI11 would read "010" as octal and accept "nan". Throws InputError.
template <typename Number>
Number decimal_number(const std::string& text);

/// "4096", "64K", "1.5GB" or "200 MiB", in powers of 1024, from 1 to 2^50. Throws InputError.
std::int64_t size_in_bytes(const std::string& text);
/// "10ms", "250 us", "0.5s". Throws InputError.
double time_in_us(const std::string& text);

}  // namespace breakeven
