// Joining, filtering, transforming and cutting lists.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

namespace breakeven {

template <typename Item>
void append(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

template <typename Item, typename Test>
std::vector<Item> only(std::vector<Item> items, const Test& is_kept) {
  std::erase_if(items, std::not_fn(is_kept));
  return items;
}

/// `function` may be a pointer to a member.
template <typename Items, typename Function>
auto transformed(const Items& items, Function function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *items.begin()))>> results;
  results.reserve(items.size());
  for (const auto& item : items) results.push_back(std::invoke(function, item));
  return results;
}

/// The first of each set of equal items.
template <typename Item>
std::vector<Item> without_repeats(std::vector<Item> items) {
  std::set<Item> seen;
  return only(std::move(items), [&](const Item& item) { return seen.insert(item).second; });
}

/// One more than there are separators, empty ones included.
inline std::vector<std::string> split_at(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start <= text.size(); start += parts.back().size() + 1)
    parts.emplace_back(text.substr(start, text.find(separator, start) - start));
  return parts;
}

}  // namespace breakeven
