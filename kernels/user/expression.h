// Arithmetic on the size, as in --length x=n+63.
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

/// The same in real numbers, such as 0.5f and 1e-5, so that 1/n is not 0.
double evaluate_real(std::string_view expression, const Variables& variables);

}  // namespace breakeven::user
