// Refusing bad input.
#pragma once

#include <fmt/format.h>

#include "breakeven/error.h"

namespace breakeven {

/// Throws InputError with this message, unless the condition holds.
template <typename... Values>
void require(bool holds, fmt::format_string<Values...> message, Values&&... values) {
  if (!holds) throw InputError(fmt::format(message, std::forward<Values>(values)...));
}

}  // namespace breakeven
