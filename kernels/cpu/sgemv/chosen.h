// A value that is worked out on first use. A guarded static would need the C++ run-time library.
#pragma once

#include <atomic>

namespace breakeven {

/// `choose` is a lambda that always gives the same, and never zero. Threads that race each call it.
template <typename Choose>
auto chosen_once(Choose choose) {
  using Value = decltype(choose());
  static constinit std::atomic<Value> chosen{};
  Value value = chosen.load(std::memory_order_relaxed);
  if (value == Value{}) [[unlikely]] {
    value = choose();
    chosen.store(value, std::memory_order_relaxed);
  }
  return value;
}

}  // namespace breakeven
