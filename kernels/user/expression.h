// Whole-number arithmetic on the size, as in --length x=n+63.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace breakeven::user {

using Variables = std::map<std::string, std::int64_t, std::less<>>;

/// Knows + - * / % as C does, brackets, the variables, and numbers that may end in K, M or G for a
/// power of 1024. Throws InputError, also for an overflow and a division by zero.
std::int64_t evaluate(std::string_view expression, const Variables& variables = {});

}  // namespace breakeven::user
