// What the faulty driver has seen. It lives in a mapped file, so that it spans every process of a
// command and outlasts a crash.
#pragma once

#include <array>
#include <cstdint>

namespace breakeven::test {

enum class Held { event, buffer, svm, kernel, program, queue, context };
inline constexpr std::array held_names{"event",   "buffer", "svm",    "kernel",
                                       "program", "queue",  "context"};

struct Ledger {
  std::int64_t matching_calls;  ///< calls of the function that `call=` names
  std::int64_t faults;          ///< how many of them were made to fail
  std::array<char, 64> last_failed_function;
  std::array<std::int64_t, held_names.size()> created;
  /// Creations and retains, less releases.
  std::array<std::int64_t, held_names.size()> references;
};

}  // namespace breakeven::test
