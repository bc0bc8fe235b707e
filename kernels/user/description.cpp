#include "kernels/user/description.h"

#include <fmt/format.h>

#include <numeric>
#include <sstream>

#include "breakeven/error.h"
#include "kernels/user/expression.h"
#include "support/input/text.h"

namespace breakeven::user {
namespace {

// Past any memory, and small enough that the bytes of all arrays add up in 64 bits.
constexpr std::int64_t most_elements = std::int64_t{1} << 46;

// Writes a value to an output stream, or reads it from an input stream.
template <typename Stream, typename Value>
void pass_field(Stream& stream, Value& value) {
  constexpr bool reads = std::is_same_v<Stream, std::istream>;
  if constexpr (std::is_trivially_copyable_v<Value>) {
    if constexpr (reads) {
      stream.read(reinterpret_cast<char*>(&value), sizeof(value));
    } else {
      stream.write(reinterpret_cast<const char*>(&value), sizeof(value));
    }
  } else if constexpr (requires { value.size(); }) {
    std::size_t size = value.size();
    pass_field(stream, size);
    if constexpr (reads) value.resize(size);
    for (auto& part : value) pass_field(stream, part);
  } else {
    const auto pass = [&](auto&... fields) { (pass_field(stream, fields), ...); };
    if constexpr (requires { value.role; }) {
      pass(value.name, value.type_name, value.type, value.role, value.expression, value.bytes,
           value.most_bytes);
    } else {
      pass(value.source.file, value.source.text, value.source.options, value.name, value.parameters,
           value.global, value.local, value.tolerance, value.library);
    }
  }
}

template <typename Work>
auto naming_flag(const std::string& flag, const std::string& expression, std::int64_t n,
                 Work work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}{}, at n = {}: {}", flag, expression, n, error.what()));
  }
}

}  // namespace

Source Source::read(const std::string& file, const std::string& options) {
  Source source{file, decode_text(read_file(file), file), options};
  if (source.text.find('\0') == std::string::npos) return source;
  throw InputError(fmt::format("{} is a binary file, not source code", file));
}

std::string Description::packed() const {
  std::ostringstream stream;
  pass_field(stream, *this);
  return stream.str();
}

Description Description::unpacked(std::istream&& stream) {
  stream.exceptions(std::ios::failbit);
  Description kernel;
  pass_field(stream, kernel);
  return kernel;
}

Sizes::Sizes(const Description& kernel, std::int64_t n) {
  const Variables size = {{"n", n}};
  Variables variables = size;
  for (const Parameter& parameter : kernel.parameters) {
    std::string& value = values.emplace_back(parameter.is_array() ? "" : parameter.bytes);
    if (parameter.is_array() || parameter.expression.empty()) continue;
    naming_flag(fmt::format("--value {}=", parameter.name), parameter.expression, n, [&] {
      const std::int64_t number = evaluate(parameter.expression, size);
      value = parameter.type.parse_lane(std::to_string(number));
      variables.emplace(parameter.name, number);
    });
  }
  const auto count = [&](const std::string& flag, const std::string& expression) {
    return naming_flag(flag, expression, n, [&] {
      const std::int64_t number = evaluate(expression, variables);
      if (number < 1) throw InputError(fmt::format("it must be at least 1, not {}", number));
      return std::min(number, most_elements);
    });
  };
  for (const Parameter& parameter : kernel.parameters) {
    const std::string flag = fmt::format("--length {}=", parameter.name);
    bytes.push_back(parameter.type.bytes() *
                    (parameter.is_array() ? count(flag, parameter.expression) : 1));
    if (parameter.most_bytes == 0 || bytes.back() <= parameter.most_bytes) continue;
    throw InputError(
        fmt::format("at n = {}, {} is over the device's {} bytes of {} memory; give a shorter "
                    "{}..., or lower --sizes",
                    n, parameter.name, parameter.most_bytes,
                    parameter.role == Role::local ? "local" : "constant", flag));
  }
  for (const std::string& each : kernel.global) global.push_back(count("--global ", each));
  for (std::size_t i = 0; i < kernel.local.size(); ++i) {
    const std::size_t group = local.emplace_back(count("--local ", kernel.local[i]));
    global.at(i) = (global.at(i) + group - 1) / group * group;
  }
}

std::int64_t Sizes::total_bytes() const { return std::reduce(bytes.begin(), bytes.end()); }

}  // namespace breakeven::user
