// libFuzzer's entry point. Include it in one file of a program, and define `holds_for` there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

bool holds_for(std::string_view bytes);

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (!holds_for({reinterpret_cast<const char*>(data), size})) std::abort();
  return 0;
}
