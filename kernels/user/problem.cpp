#include "kernels/user/problem.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "breakeven/error.h"

namespace breakeven::user {
namespace {

constexpr std::string_view the_function = "the CPU function";

// Streams that differ for each array and each use, and are the same at every size.
Random stream_for(std::size_t parameter, int use) {
  return Random(Random(parameter * 8 + use).bits());
}

// Each leaves room for another order of a short sum, and for a device's mathematical functions.
double default_tolerance(const ElementType& type) {
  if (!type.is_real()) return 0;
  return type.lane_bytes == 2 ? 1e-2 : type.lane_bytes == 4 ? 1e-4 : 1e-10;
}

// At least the distance from a value to the next one that the type has.
double last_place(const ElementType& type, double value) {
  if (!type.is_real()) return 1;
  return std::abs(value) * (type.lane_bytes == 2   ? 0x1p-10
                            : type.lane_bytes == 4 ? 0x1p-23
                                                   : 0x1p-52);
}

}  // namespace

/// What the CPU function left in the array of one parameter, and how far each number of another
/// version may be from that. The arguments must outlive it.
struct ExpectedArray {
  std::size_t place;
  const Parameter& parameter;
  const Arguments& start;
  const Arguments& end;
  /// The calls between those two.
  std::int64_t steps;
  double tolerance;
  const ElementType& type = parameter.type;
  /// The numbers that are compared.
  std::int64_t count =
      parameter.summed ? 1 : static_cast<std::int64_t>(end[place].bytes()) / type.lane_bytes;
  double typical_value = tolerance > 0 ? typical_magnitude(false) : 0;
  double typical_change = tolerance > 0 && parameter.role == Role::both ? typical_magnitude(true)
                                                                        : 0;

  [[nodiscard]] double number(const Arguments& arguments, std::int64_t at) const {
    return type.number(arguments[place].data(), at);
  }

  /// `extra` is an absolute error that is allowed beside the relative one.
  [[nodiscard]] bool agrees(const Arguments& found, std::int64_t at, double relative,
                            double extra = 0) const {
    if (type.is_padding(at)) return true;
    if (!type.is_real() && relative == 0 && extra == 0) {
      const std::int64_t byte = at * type.lane_bytes;
      return std::memcmp(found[place].data() + byte, end[place].data() + byte, type.lane_bytes) ==
             0;
    }
    const double got = number(found, at);
    const double wanted = number(end, at);
    if (!std::isfinite(wanted)) return got == wanted || (std::isnan(got) && std::isnan(wanted));
    double allowed = relative * (std::abs(wanted) + typical_value);
    if (parameter.role == Role::both) {
      const double change = std::abs(wanted - number(start, at));
      const double storing = 2 * static_cast<double>(steps) * last_place(type, wanted);
      allowed = std::fmin(allowed, relative * (change + typical_change) + storing);
    }
    return std::abs(got - wanted) <= allowed + extra;
  }

  // A sum that cancels keeps the rounding errors of its terms, whose size the other numbers show.
  // Huge ones must not count: a marker such as FLT_MAX is only one of the distinct values however
  // often it comes, and a few others lie above the ninth decile.
  [[nodiscard]] double typical_magnitude(bool of_change) const {
    constexpr std::size_t enough_values = 1024;
    constexpr std::int64_t prime_stride = 1000003;
    std::map<double, std::int64_t> counts;
    std::int64_t seen = 0;
    for (std::int64_t i = 0, at = 0; i < count && counts.size() < enough_values; ++i) {
      at = (at + prime_stride) % count;
      const double magnitude = std::abs(number(end, at) - (of_change ? number(start, at) : 0));
      if (type.is_padding(at) || !std::isfinite(magnitude)) continue;
      ++counts[magnitude];
      ++seen;
    }
    if (counts.empty()) return 0;
    const double median = std::next(counts.begin(), (std::ssize(counts) - 1) / 2)->first;
    auto decile = counts.begin();
    for (std::int64_t below = decile->second; below * 10 < seen * 9;) below += (++decile)->second;
    // Zeros tell nothing of the terms, and the random inputs are up to 1.
    return std::min(median, decile->first > 0 ? decile->first : 1);
  }
};

UserProblem::UserProblem(const Description& kernel, Entry* function, std::int64_t n)
    : kernel_(kernel), function_(function), n_(n), sizes_(kernel, n), checked_steps_(kernel.steps) {
  // A root or a logarithm of a negative number is no answer to compare, and is slow on a CPU.
  for (const bool positive : {false, true}) {
    fill(positive);
    find_expected();
    bool all_finite = true;
    bool any_finite = false;
    for (const auto& output : outputs_) {
      for (std::int64_t at = 0; at < output->count; ++at) {
        if (output->type.is_padding(at)) continue;
        const bool is_finite = std::isfinite(output->number(expected_, at));
        all_finite = all_finite && is_finite;
        any_finite = any_finite || is_finite;
      }
    }
    if (all_finite) break;
    if (!positive || any_finite) continue;
    throw WrongAnswer(
        "the CPU function's outputs are all NaN or infinite, so there is nothing to compare; give "
        "it inputs that suit it with --data");
  }
  // In a chaotic system two right versions drift apart. Three steps still show a lost state.
  constexpr std::int64_t least_steps = 3;
  while (checked_steps_ > least_steps && first_mismatch(rounded(FE_UPWARD), Leeway::none)) {
    checked_steps_ = std::max(least_steps, checked_steps_ / 8);
    find_expected();
  }
  // An array that is only written starts as nonsense on the device, so an idle kernel fails there.
  if (std::ranges::count(kernel_.parameters, Role::output, &Parameter::role) == 0 &&
      !first_mismatch(start_, Leeway::widest)) {
    throw WrongAnswer(
        "the CPU function changes nothing on these inputs, within the tolerance, so a kernel that "
        "does nothing would pass the check; give it inputs that it changes with --data");
  }
  check_reads();
}

void UserProblem::find_expected() {
  outputs_.clear();
  rounded_.clear();
  expected_ = called(function_, start_);
  check_untouched(expected_, the_function);
  for (std::size_t i = 0; i < start_.size(); ++i) {
    const Parameter& parameter = kernel_.parameters[i];
    if (!parameter.is_written()) continue;
    const double tolerance =
        kernel_.tolerance < 0 ? default_tolerance(parameter.type) : kernel_.tolerance;
    outputs_.push_back(std::make_shared<ExpectedArray>(
        ExpectedArray{i, parameter, start_, expected_, checked_steps_, tolerance}));
  }
}

void UserProblem::fill(bool positive) {
  positive_ = positive;
  start_.clear();
  for (std::size_t i = 0; i < kernel_.parameters.size(); ++i) {
    const Parameter& parameter = kernel_.parameters[i];
    Argument& argument = start_.emplace_back(parameter.type, sizes_.bytes[i]);
    parameter.type.fill(argument.whole(), stream_for(i, 0), positive);
    const std::string& given = parameter.is_array() ? parameter.bytes : sizes_.values[i];
    if (given.empty()) continue;
    for (std::size_t at = 0; at < argument.bytes(); at += given.size())
      std::memcpy(argument.data() + at, given.data(),
                  std::min(given.size(), argument.bytes() - at));
  }
}

Arguments UserProblem::called(Entry* function, Arguments arguments, int rounding) const {
  std::vector<void*> addresses;
  for (Argument& argument : arguments) addresses.push_back(argument.data());
  std::fesetround(rounding);
  for (std::int64_t step = 0; step < checked_steps_; ++step) function(addresses.data());
  std::fesetround(FE_TONEAREST);
  return arguments;
}

void UserProblem::disturb(Arguments& arguments, std::size_t index, bool contents) const {
  const Parameter& parameter = kernel_.parameters[index];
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
  if (!first_mismatch(called(function_, std::move(all)), Leeway::measured)) return;
  if (const std::string again = mismatch(called(function_, start_), "a second call");
      !again.empty())
    throw WrongAnswer("the CPU function does not repeat its own results: " + again);
  for (std::size_t i = 0; i < start_.size(); ++i) {
    const Parameter& parameter = kernel_.parameters[i];
    for (const bool contents : {false, true}) {
      Arguments one = start_;
      disturb(one, i, contents);
      if (!first_mismatch(called(function_, std::move(one)), Leeway::measured)) continue;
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

const Arguments& UserProblem::rounded(int direction) const {
  if (!rounded_.contains(direction)) rounded_[direction] = called(function_, start_, direction);
  return rounded_.at(direction);
}

std::optional<UserProblem::Place> UserProblem::first_mismatch(const Arguments& found,
                                                              Leeway leeway) const {
  for (const auto& output : outputs_) {
    const std::size_t i = output->place;
    if (std::memcmp(found[i].data(), expected_[i].data(), found[i].bytes()) == 0) continue;
    // The most that the function's own rounding may excuse.
    const double widest = std::clamp(0.1, output->tolerance, 1000 * output->tolerance);
    for (std::int64_t at = 0; at < output->count; ++at) {
      if (output->agrees(found, at, output->tolerance)) continue;
      if (leeway == Leeway::none || !output->agrees(found, at, widest))
        return Place{output.get(), at};
      if (leeway == Leeway::widest) continue;
      // Rounding always up and always down brackets the exact result, but far too widely. A bias in
      // the usual rounding moves its result off the middle, and errors that cancel are a small
      // share.
      const double up = output->number(rounded(FE_UPWARD), at);
      const double down = output->number(rounded(FE_DOWNWARD), at);
      const double error =
          std::abs(output->number(expected_, at) - (up + down) / 2) + std::abs(up - down) / 32;
      if (!output->agrees(found, at, output->tolerance, error)) return Place{output.get(), at};
    }
  }
  return {};
}

std::string UserProblem::mismatch(const Arguments& found, std::string_view who) const {
  const std::optional<Place> place = first_mismatch(found, Leeway::measured);
  if (!place) return "";
  const ExpectedArray& output = *place->first;
  const std::int64_t at = place->second;
  const Parameter& parameter = output.parameter;
  const ElementType& type = parameter.type;
  const auto text = [&](const Arguments& of) { return type.text(of[output.place].data(), at); };
  const std::string lane = type.lanes > 1 ? fmt::format(".s{:x}", at % type.stored_lanes()) : "";
  const std::string values = fmt::format(
      "{} is {} from {} and {} from {} ({}--tolerance is {})",
      parameter.summed ? "the sum of " + parameter.name
                       : fmt::format("{}[{}]{}", parameter.name, at / type.stored_lanes(), lane),
      text(found), who, text(expected_), the_function,
      parameter.role == Role::both ? "it was " + text(start_) + "; " : "", output.tolerance);
  const double wanted = output.number(expected_, at);
  const double reach = std::max(std::abs(output.number(rounded(FE_UPWARD), at) - wanted),
                                std::abs(output.number(rounded(FE_DOWNWARD), at) - wanted));
  if (!output.agrees(found, at, output.tolerance, 2 * reach)) return "wrong answer: " + values;
  return fmt::format(
      "{}. Rounding alone moves the function's between {} and {}, so either may be the inexact "
      "one; compute in double in the function, or raise --tolerance",
      values, text(rounded(FE_DOWNWARD)), text(rounded(FE_UPWARD)));
}

void UserProblem::check_untouched(const Arguments& found, std::string_view who) const {
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Parameter& parameter = kernel_.parameters[i];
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
    if (parameter.is_written() || parameter.role == Role::local || parameter.role == Role::device)
      continue;
    if (const auto at = first_changed(0, bytes)) {
      throw WrongAnswer(
          fmt::format("{} changes {}[{}], which is an input", who, parameter.name, *at));
    }
  }
}

}  // namespace breakeven::user
