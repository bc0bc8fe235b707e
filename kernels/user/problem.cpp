#include "kernels/user/problem.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "breakeven/error.h"

namespace breakeven::user {
namespace {

constexpr std::string_view the_function = "the CPU function";

// Each leaves room for the other order of a long sum, and for a device's mathematical functions.
double default_tolerance(const ElementType& type) {
  if (!type.is_real()) return 0;
  return type.lane_bytes == 2 ? 1e-2 : type.lane_bytes == 4 ? 1e-4 : 1e-10;
}

// Streams that differ for each array and each use, and are the same at every size.
Random stream_for(std::size_t parameter, int use) {
  return Random(Random(parameter * 8 + use).bits());
}

std::int64_t count_of_numbers(const ElementType& type, const Argument& array) {
  return static_cast<std::int64_t>(array.bytes()) / type.lane_bytes;
}

bool is_padding(const ElementType& type, std::int64_t index) {
  return type.lanes == 3 && index % 4 == 3;
}

struct Magnitudes {
  std::int64_t count = 0;
  std::int64_t finite = 0;
  double mean = 0;
};

Magnitudes magnitudes_of(const ElementType& type, const Argument& array) {
  Magnitudes found;
  for (std::int64_t i = 0, count = count_of_numbers(type, array); i < count; ++i) {
    if (is_padding(type, i)) continue;
    ++found.count;
    const double value = type.number(array.data(), i);
    if (!std::isfinite(value)) continue;
    ++found.finite;
    found.mean += std::abs(value) / static_cast<double>(count);
  }
  return found;
}

// The index of the first number that differs, or -1. The array's mean magnitude is added to each
// value's own, since a sum that cancels keeps the rounding errors of its terms.
std::int64_t first_mismatch(const ElementType& type, const Argument& found,
                            const Argument& expected, double tolerance) {
  if (std::memcmp(found.data(), expected.data(), found.bytes()) == 0) return -1;
  const double mean = magnitudes_of(type, expected).mean;
  for (std::int64_t i = 0, count = count_of_numbers(type, found); i < count; ++i) {
    if (is_padding(type, i)) continue;
    const double got = type.number(found.data(), i);
    const double wanted = type.number(expected.data(), i);
    bool agree = false;
    if (!type.is_real() && tolerance == 0) {
      const std::int64_t at = i * type.lane_bytes;
      agree = std::memcmp(found.data() + at, expected.data() + at, type.lane_bytes) == 0;
    } else if (std::isfinite(wanted)) {
      agree = std::abs(got - wanted) <= tolerance * (std::abs(wanted) + mean);
    } else {
      agree = got == wanted || (std::isnan(got) && std::isnan(wanted));
    }
    if (!agree) return i;
  }
  return -1;
}

}  // namespace

UserProblem::UserProblem(std::shared_ptr<const Description> kernel, Entry* function, std::int64_t n)
    : kernel_(std::move(kernel)), function_(function), n_(n), sizes_(*kernel_, n) {
  // A root or a logarithm of a negative number is no answer to compare, and is slow on a CPU.
  for (const bool positive : {false, true}) {
    fill(positive);
    expected_ = called(start_);
    check_untouched(expected_, the_function);
    const double share = finite_share();
    if (share == 1) break;
    if (!positive || share > 0) continue;
    throw WrongAnswer(
        "the CPU function's outputs are all NaN or infinite, so there is nothing to compare; give "
        "it inputs that suit it with --data");
  }
  check_reads();
}

void UserProblem::fill(bool positive) {
  positive_ = positive;
  start_.clear();
  for (std::size_t i = 0; i < kernel_->parameters.size(); ++i) {
    const Parameter& parameter = kernel_->parameters[i];
    Argument& argument = start_.emplace_back(parameter.type, sizes_.bytes[i]);
    parameter.type.fill(argument.whole(), stream_for(i, 0), positive);
    const std::string& given = parameter.is_array() ? parameter.bytes : sizes_.values[i];
    if (given.empty()) continue;
    for (std::size_t at = 0; at < argument.bytes(); at += given.size())
      std::memcpy(argument.data() + at, given.data(),
                  std::min(given.size(), argument.bytes() - at));
  }
}

Arguments UserProblem::called(Arguments arguments) const {
  std::vector<void*> addresses;
  for (Argument& argument : arguments) addresses.push_back(argument.data());
  function_(addresses.data());
  return arguments;
}

double UserProblem::finite_share() const {
  Magnitudes all;
  for (std::size_t i = 0; i < expected_.size(); ++i) {
    if (!kernel_->parameters[i].is_written()) continue;
    const Magnitudes own = magnitudes_of(kernel_->parameters[i].type, expected_[i]);
    all.count += own.count;
    all.finite += own.finite;
  }
  return static_cast<double>(all.finite) / static_cast<double>(all.count);
}

void UserProblem::disturb(Arguments& arguments, std::size_t index, bool contents) const {
  const Parameter& parameter = kernel_->parameters[index];
  Argument& array = arguments[index];
  if (!contents) {
    parameter.type.fill(array.before(), stream_for(index, 1), positive_);
    parameter.type.fill(array.after(), stream_for(index, 2), positive_);
  } else if (parameter.role == Role::output) {
    parameter.type.fill(array.inside(), stream_for(index, 3), positive_);
  }
}

// Either mistake would otherwise show as a mismatch on the device, far from its cause.
void UserProblem::check_reads() const {
  Arguments all = start_;
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const bool contents : {false, true}) disturb(all, i, contents);
  }
  if (mismatch(called(std::move(all)), "").empty()) return;
  if (const std::string again = mismatch(called(start_), "a second call"); !again.empty())
    throw WrongAnswer("the CPU function does not repeat its own results: " + again);
  for (std::size_t i = 0; i < start_.size(); ++i) {
    const Parameter& parameter = kernel_->parameters[i];
    for (const bool contents : {false, true}) {
      Arguments one = start_;
      disturb(one, i, contents);
      if (mismatch(called(std::move(one)), "").empty()) continue;
      const std::int64_t length = sizes_.bytes[i] / parameter.type.bytes();
      throw WrongAnswer(
          contents ? fmt::format("the CPU function reads {0}, or writes only some of its {1} "
                                 "elements; leave out --out {0}, or give --length {0}=...",
                                 parameter.name, length)
                   : fmt::format("the CPU function reads outside the {1} elements of {0}; give "
                                 "--length {0}=...",
                                 parameter.name, length));
    }
  }
  throw WrongAnswer("the CPU function reads outside its arrays; give their lengths with --length");
}

std::string UserProblem::mismatch(const Arguments& found, std::string_view who) const {
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Parameter& parameter = kernel_->parameters[i];
    if (!parameter.is_written()) continue;
    const ElementType& type = parameter.type;
    const double tolerance = kernel_->tolerance < 0 ? default_tolerance(type) : kernel_->tolerance;
    const std::int64_t at = first_mismatch(type, found[i], expected_[i], tolerance);
    if (at < 0) continue;
    return fmt::format("{}[{}]{} is {} from {} and {} from {} (--tolerance is {})", parameter.name,
                       at / type.stored_lanes(),
                       type.lanes > 1 ? fmt::format(".s{:x}", at % type.stored_lanes()) : "",
                       type.text(found[i].data(), at), who, type.text(expected_[i].data(), at),
                       the_function, tolerance);
  }
  return "";
}

void UserProblem::check_outputs(const Arguments& found, std::string_view who) const {
  if (const std::string text = mismatch(found, who); !text.empty())
    throw WrongAnswer("wrong answer: " + text);
}

void UserProblem::check_untouched(const Arguments& found, std::string_view who) const {
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Parameter& parameter = kernel_->parameters[i];
    const auto bytes = static_cast<std::int64_t>(found[i].bytes());
    const auto margin = static_cast<std::int64_t>(found[i].margin_bytes());
    const auto first_changed = [&](std::int64_t from, std::int64_t to) {
      const std::byte* now = found[i].data();
      const std::byte* then = start_[i].data();
      if (std::memcmp(now + from, then + from, to - from) == 0)
        return std::optional<std::int64_t>();
      const std::int64_t at = std::mismatch(now + from, now + to, then + from).first - now;
      return std::optional((at + margin) / parameter.type.bytes() - Argument::margin_elements);
    };
    if (const auto at = first_changed(bytes, bytes + margin)) {
      throw WrongAnswer(fmt::format(
          "{0} writes {1}[{2}], past the end of its {3} elements; mend the bound, or give --length "
          "{1}=...",
          who, parameter.name, *at, bytes / parameter.type.bytes()));
    }
    if (const auto at = first_changed(-margin, 0))
      throw WrongAnswer(
          fmt::format("{} writes {}[{}], before its start", who, parameter.name, *at));
    if (parameter.is_written() || parameter.role == Role::local) continue;
    if (const auto at = first_changed(0, bytes)) {
      throw WrongAnswer(
          fmt::format("{} changes {}[{}], which is an input", who, parameter.name, *at));
    }
  }
}

}  // namespace breakeven::user
