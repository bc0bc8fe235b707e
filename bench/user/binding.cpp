#include "bench/user/binding.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "bench/user/data_file.h"
#include "breakeven/error.h"
#include "support/input/text.h"

namespace breakeven {
namespace {

using user::Description;
using user::Parameter;
using user::Role;

bool is_whole_number(const Parameter& parameter) {
  return !parameter.is_array() && !parameter.type.is_real() && parameter.type.lanes == 1;
}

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
  if (!parameter.is_array())
    throw InputError(fmt::format("{0} is no array; set it with --value {0}=...", parameter.name));
  if (parameter.role == Role::local && !may_be_local)
    throw InputError(parameter.name + " is local memory, which never leaves the device");
}

void set_length(Parameter& parameter, const std::string& text) {
  require_array(parameter, true);
  parameter.expression = text;
}

// One number serves all of a vector's lanes.
void set_value(Parameter& parameter, const std::string& text) {
  if (parameter.is_array())
    throw InputError(fmt::format("{0} is an array; fill it with --data {0}=FILE", parameter.name));
  if (is_whole_number(parameter)) {
    parameter.expression = text;
    return;
  }
  const user::ElementType& type = parameter.type;
  const std::vector<std::string> lanes = comma_parts(text);
  if (lanes.size() != 1 && std::ssize(lanes) != type.lanes) {
    throw InputError(fmt::format("a {} is not {} numbers; the decimal mark is a point", type.name(),
                                 lanes.size()));
  }
  for (int i = 0; i < type.stored_lanes(); ++i)
    parameter.bytes += type.parse_lane(lanes[i % lanes.size()]);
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

void set_once(Parameter& parameter, const std::string& /*text*/) {
  require_array(parameter, false);
  if (parameter.role == Role::output) throw InputError(parameter.name + " is also named by --out");
  parameter.role = Role::once;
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
      if (equals == std::string::npos || equals + 1 == use.size())
        throw InputError(fmt::format("expected NAME={}", value_name));
      Parameter& parameter = parameter_named(kernel, trimmed(use.substr(0, equals)));
      if (!seen.insert(parameter.name).second) throw InputError(parameter.name + " is set twice");
      set(parameter, use.substr(equals + 1));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{} {}: {}", flag, use, error.what()));
    }
  }
}

void complete_parameters(Description& kernel) {
  std::vector<std::string> needs;
  for (Parameter& parameter : kernel.parameters) {
    if (!parameter.expression.empty()) continue;
    if (parameter.role == Role::local) {
      needs.push_back(fmt::format("--length {}=... (elements of local memory)", parameter.name));
    } else if (parameter.is_array() || (parameter.name == "n" && is_whole_number(parameter))) {
      parameter.expression.assign(1, 'n');
    } else if (parameter.bytes.empty()) {
      needs.push_back(fmt::format(
          "--value {}=... ({})", parameter.name,
          is_whole_number(parameter) ? "a whole number, or n for the size" : parameter.type_name));
    }
  }
  if (!needs.empty())
    throw InputError(fmt::format("{} needs {}", kernel.name, fmt::join(needs, " and ")));
  if (std::ranges::none_of(kernel.parameters, &Parameter::is_written))
    throw InputError(kernel.name + " writes no array, so it has no result to compare or fetch");
}

}  // namespace

std::vector<std::string> comma_parts(std::string_view text) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    parts.emplace_back(trimmed(text.substr(start, end - start)));
    start = end + 1;
  }
  return parts;
}

Description bind_flags(Description kernel, const CallFlags& flags) {
  apply_flag(kernel, "--length", "EXPRESSION", flags.lengths, set_length);
  apply_flag(kernel, "--value", "NUMBER", flags.values, set_value);
  apply_flag(kernel, "--data", "FILE", flags.data, set_data);
  apply_flag(kernel, "--out", "", flags.outs, set_output);
  apply_flag(kernel, "--once", "", flags.onces, set_once);
  complete_parameters(kernel);

  kernel.global = comma_parts(flags.global.empty() ? "n" : flags.global);
  if (kernel.global.size() > 3) throw InputError("--global has at most three dimensions");
  if (!flags.local.empty()) {
    kernel.local = comma_parts(flags.local);
  } else if (!kernel.local.empty() && kernel.local.size() < kernel.global.size()) {
    kernel.local.resize(kernel.global.size(), "1");
  }
  if (!kernel.local.empty() && kernel.local.size() != kernel.global.size()) {
    throw InputError(
        fmt::format("the work-group is {}, but --global is {}; give both the same "
                    "number of dimensions",
                    fmt::join(kernel.local, ","), fmt::join(kernel.global, ",")));
  }
  if (flags.tolerance && *flags.tolerance < 0) throw InputError("--tolerance cannot be negative");
  kernel.tolerance = flags.tolerance.value_or(kernel.tolerance);
  return kernel;
}

}  // namespace breakeven
