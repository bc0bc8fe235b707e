// Declaring a subcommand. It wraps CLI11, whose header takes ten seconds to compile in each file.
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
  void flag(const std::string& names, bool& value, const std::string& help);

  /// What the subcommand does. It returns the exit status, or throws: InputError gives 2 and any
  /// other exception 1.
  void action(Action action);

 private:
  CLI::App* app_;
  Action* chosen_;
};

// One file each.
void add_run(Command parent);
void add_fit(Command parent);
void add_advise(Command parent);
void add_validate(Command parent);
void add_report(Command parent);
void add_export(Command parent);
void add_ratios(Command parent);
void add_devices(Command parent);
void add_check_kernel(Command parent);
void add_soak(Command parent);

}  // namespace breakeven
