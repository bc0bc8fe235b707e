#include "bench/user/binding.h"

#include <fmt/ranges.h>

#include "support/input/text.h"
#include "support/lists.h"
#include "support/require.h"

namespace breakeven {
namespace {

using user::Description;
using user::Launch;
using user::Parameter;
using user::Role;

constexpr std::int64_t most_steps = 1'000'000;

Parameter& parameter_named(Description& kernel, std::string_view name) {
  const auto found = std::ranges::find(kernel.parameters, name, &Parameter::name);
  if (found != kernel.parameters.end()) return *found;
  std::vector<std::string> names;
  names.reserve(kernel.parameters.size());
  for (const Parameter& parameter : kernel.parameters) names.push_back(parameter.name);
  throw InputError(fmt::format("{} has no parameter {}; it has {}", kernel.name, excerpt(name),
                               fmt::join(names, ", ")));
}

void require_array(const Parameter& parameter, bool may_be_local) {
  require(parameter.is_array(), "{0} is no array; set it with --value {0}=...", parameter.name);
  require(may_be_local || parameter.role != Role::local,
          "{} is local memory, which never leaves the device", parameter.name);
}

void set_length(Parameter& parameter, const std::string& text) {
  require_array(parameter, true);
  parameter.expressions = {text};
}

// One number serves all of a vector's lanes.
void set_value(Parameter& parameter, const std::string& text) {
  require(!parameter.is_array(), "{0} is an array; fill it with --data {0}=FILE", parameter.name);
  const user::ElementType& type = parameter.type;
  const std::vector<std::string>& lanes = parameter.expressions = comma_parts(text);
  require(lanes.size() == 1 || std::ssize(lanes) == type.lanes,
          "a {} is not {} numbers; the decimal mark is a point", type.name(), lanes.size());
}

void set_data(Parameter& parameter, const std::string& file) {
  require_array(parameter, false);
  parameter.bytes = read_array_file(file, parameter.type);
}

void set_output(Parameter& parameter, const std::string& /*text*/) {
  require_array(parameter, false);
  if (!parameter.is_written())
    throw InputError(parameter.name + " is const or constant, so the kernel cannot write it");
  if (!parameter.bytes.empty()) throw InputError("an array that is only written takes no --data");
  parameter.role = Role::output;
}

void set_summed(Parameter& parameter, const std::string& text) {
  set_output(parameter, text);
  if (parameter.type.lanes > 1) throw InputError("only an array of numbers can be added up");
  parameter.summed = true;
}

template <Role Read>
void set_read(Parameter& parameter, const std::string& /*text*/) {
  require_array(parameter, false);
  if (parameter.role == Role::output) throw InputError(parameter.name + " is also named by --out");
  parameter.role = Read;
}

// `value_name` is empty for a flag that takes only names.
void apply_flag(Description& kernel, std::string_view flag, std::string_view value_name,
                const std::vector<std::string>& uses, void (*set)(Parameter&, const std::string&)) {
  std::set<std::string> seen;
  for (const std::string& use : uses) {
    try {
      if (value_name.empty()) {
        for (const std::string& name : comma_parts(use)) set(parameter_named(kernel, name), "");
        continue;
      }
      const std::size_t equals = use.find('=');
      require(equals != std::string::npos && equals + 1 < use.size(), "expected NAME={}",
              value_name);
      Parameter& parameter = parameter_named(kernel, trimmed(use.substr(0, equals)));
      if (!seen.insert(parameter.name).second) throw InputError(parameter.name + " is set twice");
      set(parameter, use.substr(equals + 1));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{} {}: {}", flag, use, error.what()));
    }
  }
}

// By name where the function uses the kernels' names, and otherwise in the order of the one kernel.
void match_function(Description& kernel, const std::vector<std::string>& names) {
  std::vector<Parameter>& parameters = kernel.parameters;
  const auto place = [&](const std::string& name) -> std::size_t {
    return std::ranges::find(parameters, name, &Parameter::name) - parameters.begin();
  };
  const auto is_unknown = [&](const std::string& name) { return place(name) == parameters.size(); };
  const auto stranger = std::ranges::find_if(
      names, [&](const std::string& name) { return name != "n" && is_unknown(name); });
  // A kernel can ask for its size, and a function cannot. But its n may be the kernel's "count".
  const bool lacks_size = std::ranges::count(names, "n") > 0 && is_unknown("n");
  const bool has_other_size = std::ranges::any_of(parameters, [&](const Parameter& each) {
    return kernel.launches.size() == 1 && each.is_whole_number() &&
           std::ranges::count(names, each.name) == 0;
  });
  if (!names.empty() && stranger == names.end() && !(lacks_size && has_other_size)) {
    if (lacks_size) parameters.push_back({.name = "n", .type = *user::ElementType::named("long")});
    std::ranges::transform(names, std::back_inserter(kernel.arguments), place);
    return;
  }
  if (kernel.launches.size() > 1 && stranger != names.end())
    throw InputError("the function " + kernel.name + " has the parameter " + excerpt(*stranger) +
                     ", which no kernel has; give it the kernels' name for it");
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].role != Role::local || names.size() >= parameters.size())
      kernel.arguments.push_back(i);
  }
}

void complete_parameters(Description& kernel) {
  std::vector<std::string> needs;
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    Parameter& parameter = kernel.parameters[i];
    if (parameter.has_buffer() && !parameter.summed && std::ranges::count(kernel.arguments, i) == 0)
      parameter.role = Role::device;
    if (!parameter.expressions.empty()) continue;
    if (parameter.role == Role::local || parameter.summed) {
      needs.push_back(
          fmt::format("--length {}=... ({})", parameter.name,
                      parameter.summed ? "its partial sums" : "elements of local memory"));
    } else if (parameter.is_array() || (parameter.name == "n" && parameter.is_whole_number())) {
      parameter.expressions = {"n"};
    } else {
      needs.push_back(fmt::format(
          "--value {}=... ({})", parameter.name,
          parameter.is_whole_number() ? "a whole number, or n for the size" : parameter.type_name));
    }
  }
  require(needs.empty(), "{} needs {}", kernel.name, fmt::join(needs, " and "));
  require(std::ranges::any_of(kernel.parameters, &Parameter::is_written),
          "{} writes no array that the function has too, so it has no result to compare or fetch; "
          "where the function returns a total, name its partial sums with --sum",
          kernel.name);
}

// A use for one kernel wins over a use for all.
void apply_grid_flag(Description& kernel, std::string_view flag, std::vector<std::string> uses,
                     std::vector<std::string> Launch::*sides) {
  std::ranges::stable_partition(
      uses, [](const std::string& use) { return use.find('=') == std::string::npos; });
  std::set<std::string> seen;
  for (const std::string& use : uses) {
    const std::size_t after_name = use.find('=') + 1;
    const std::string name(trimmed(use.substr(0, after_name > 0 ? after_name - 1 : 0)));
    if (!name.empty() && std::ranges::count(kernel.launches, name, &Launch::kernel) == 0)
      throw InputError(fmt::format("{} {}: no kernel {} is timed", flag, use, excerpt(name)));
    require(seen.insert(name).second,
            "{0} {1}: it is set twice; {0} KERNEL=... sets it for one kernel", flag, use);
    for (Launch& launch : kernel.launches) {
      if (name.empty() || name == launch.kernel)
        launch.*sides = comma_parts(use.substr(after_name));
    }
  }
}

void set_grids(Description& kernel, const CallFlags& flags) {
  apply_grid_flag(kernel, "--global", flags.globals, &Launch::global);
  for (Launch& launch : kernel.launches) {
    if (launch.global.empty()) launch.global = {"n"};
    if (launch.global.size() > 3) throw InputError("--global has at most three dimensions");
    if (!launch.local.empty() && launch.local.size() < launch.global.size())
      launch.local.resize(launch.global.size(), "1");
  }
  apply_grid_flag(kernel, "--local", flags.locals, &Launch::local);
  for (const Launch& launch : kernel.launches) {
    require(
        launch.local.empty() || launch.local.size() == launch.global.size(),
        "the work-group of {} is {}, but --global is {}; give both the same number of dimensions",
        launch.kernel, fmt::join(launch.local, ","), fmt::join(launch.global, ","));
  }
}

}  // namespace

std::vector<std::string> comma_parts(std::string_view text) {
  std::vector<std::string> parts = split_at(text, ',');
  for (std::string& part : parts) part = std::string(trimmed(part));
  return parts;
}

Description bind_flags(Description kernel, const CallFlags& flags,
                       const std::vector<std::string>& function) {
  match_function(kernel, function);
  apply_flag(kernel, "--length", "EXPRESSION", flags.lengths, set_length);
  apply_flag(kernel, "--value", "EXPRESSION", flags.values, set_value);
  apply_flag(kernel, "--data", "FILE", flags.data, set_data);
  apply_flag(kernel, "--out", "", flags.outs, set_output);
  apply_flag(kernel, "--sum", "", flags.sums, set_summed);
  apply_flag(kernel, "--in", "", flags.ins, set_read<Role::input>);
  apply_flag(kernel, "--once", "", flags.onces, set_read<Role::once>);
  complete_parameters(kernel);
  set_grids(kernel, flags);
  kernel.steps = flags.steps.value_or(1);
  if (kernel.steps < 1 || kernel.steps > most_steps)
    throw InputError(fmt::format("--steps must be from 1 to {}, not {}", most_steps, kernel.steps));
  if (flags.tolerance && *flags.tolerance < 0) throw InputError("--tolerance cannot be negative");
  kernel.tolerance = flags.tolerance.value_or(kernel.tolerance);
  return kernel;
}

}  // namespace breakeven
