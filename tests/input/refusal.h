// The message with which bad input is refused.
#pragma once

#include <string>

#include "breakeven/error.h"

namespace breakeven::test {

/// The InputError's text, or "accepted". Any other exception fails the test.
template <typename Call>
std::string refusal(Call call) {
  try {
    call();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace breakeven::test
