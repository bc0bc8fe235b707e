// The arguments of one call of a user's kernel or function, in ordinary memory.
#pragma once

#include <span>
#include <vector>

#include "kernels/aligned.h"
#include "kernels/user/description.h"

namespace breakeven::user {

/// An argument between two margins, which catch an access just outside an array.
class Argument {
 public:
  /// A launch that is rounded up to the largest work-group stays inside it.
  static constexpr std::int64_t margin_elements = 1024;

  Argument(const ElementType& type, std::int64_t bytes)
      : margin_(margin_elements * type.bytes()), memory_(bytes + 2 * margin_) {}

  std::span<std::byte> whole() { return memory_; }
  std::span<std::byte> before() { return whole().first(margin_); }
  std::span<std::byte> inside() { return whole().subspan(margin_, bytes()); }
  std::span<std::byte> after() { return whole().last(margin_); }
  std::byte* data() { return &memory_[margin_]; }
  [[nodiscard]] const std::byte* data() const { return &memory_[margin_]; }
  [[nodiscard]] std::size_t bytes() const { return memory_.size() - 2 * margin_; }
  [[nodiscard]] std::size_t margin_bytes() const { return margin_; }

 private:
  std::size_t margin_;
  std::vector<std::byte, CacheLineAllocator<std::byte>> memory_;
};

/// By parameter.
using Arguments = std::vector<Argument>;

}  // namespace breakeven::user
