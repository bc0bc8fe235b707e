#include "kernels/user/description.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "breakeven/error.h"
#include "support/input/text.h"
#include "support/require.h"

namespace breakeven::user {
namespace {

// Past any memory, and small enough that the bytes of all arrays add up in 64 bits.
constexpr std::int64_t most_elements = std::int64_t{1} << 46;

template <typename Work>
auto naming_flag(const std::string& flag, const std::string& expression, std::int64_t n,
                 Work work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}{}, at n = {}: {}", flag, expression, n, error.what()));
  }
}

std::string value_bytes(const Parameter& parameter, std::int64_t n, const Variables& variables) {
  std::string bytes;
  for (int lane = 0; lane < parameter.type.stored_lanes(); ++lane) {
    const std::string& expression = parameter.expressions[lane % parameter.expressions.size()];
    bytes += naming_flag(fmt::format("--value {}=", parameter.name), expression, n, [&] {
      return parameter.type.parse_lane(parameter.type.is_real()
                                           ? fmt::to_string(evaluate_real(expression, variables))
                                           : fmt::to_string(evaluate(expression, variables)));
    });
  }
  return bytes;
}

}  // namespace

Source Source::read(const std::string& file, const std::string& options) {
  const std::string bytes = read_file(file);
  Source source{file, decode_text(bytes, file), options};
  // UTF-16 has zeros too, but decoding it leaves no such control characters.
  if (bytes.find('\0') == std::string::npos ||
      std::ranges::none_of(source.text, [](unsigned char c) { return c < '\t'; }))
    return source;
  throw InputError(fmt::format("{} is a binary file, not source code", file));
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ElementType, kind, lane_bytes, lanes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, name, type_name, type, role, expressions, bytes,
                                   most_bytes, summed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Source, file, text, options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, kernel, arguments, global, local)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Description, source, name, parameters, launches, arguments,
                                   steps, tolerance, library, fast_math_library)

// MessagePack, since an array's bytes and a file's name need not be UTF-8.
std::string Description::packed() const {
  std::string bytes;
  nlohmann::json::to_msgpack(*this, bytes);
  return bytes;
}

Description Description::unpacked(std::istream&& stream) {
  return nlohmann::json::from_msgpack(stream);
}

Sizes::Sizes(const Description& kernel, std::int64_t n) {
  Variables variables = {{"n", n}};
  values.resize(kernel.parameters.size());
  // Whole numbers come first, since the other values may use them.
  for (const bool whole : {true, false}) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Parameter& parameter = kernel.parameters[i];
      if (parameter.is_array() || parameter.is_whole_number() != whole) continue;
      values[i] = value_bytes(parameter, n, variables);
      if (whole) variables.emplace(parameter.name, evaluate(parameter.expressions[0], variables));
    }
  }
  const auto count = [&](const std::string& flag, const std::string& expression) {
    return naming_flag(flag, expression, n, [&] {
      const std::int64_t number = evaluate(expression, variables);
      require(number >= 1, "it must be at least 1, not {}", number);
      return std::min(number, most_elements);
    });
  };
  for (const Parameter& parameter : kernel.parameters) {
    const std::string flag = fmt::format("--length {}=", parameter.name);
    bytes.push_back(parameter.type.bytes() *
                    (parameter.is_array() ? count(flag, parameter.expressions[0]) : 1));
    require(parameter.most_bytes == 0 || bytes.back() <= parameter.most_bytes,
            "at n = {}, {} is over the device's {} bytes of {} memory; give a shorter {}..., or "
            "lower --sizes",
            n, parameter.name, parameter.most_bytes,
            parameter.role == Role::local ? "local" : "constant", flag);
  }
  for (const Launch& launch : kernel.launches) {
    auto& [global, local] = grids.emplace_back();
    for (const std::string& each : launch.global) global.push_back(count("--global ", each));
    for (std::size_t i = 0; i < launch.local.size(); ++i) {
      const std::size_t group = local.emplace_back(count("--local ", launch.local[i]));
      global.at(i) = (global.at(i) + group - 1) / group * group;
    }
  }
}

std::int64_t Sizes::total_bytes() const { return std::reduce(bytes.begin(), bytes.end()); }

}  // namespace breakeven::user
