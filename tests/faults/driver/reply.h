// Answering the queries of OpenCL.
#pragma once

#include <CL/cl_icd.h>

#include <cstring>
#include <string>
#include <vector>

namespace breakeven::test {

// The last three arguments of every clGet...Info.
struct Reply {
  std::size_t capacity;
  void* value;
  std::size_t* size;

  [[nodiscard]] cl_int bytes(const void* data, std::size_t count) const {
    if (value != nullptr && capacity < count) return CL_INVALID_VALUE;
    if (value != nullptr) std::memcpy(value, data, count);
    if (size != nullptr) *size = count;
    return CL_SUCCESS;
  }
  [[nodiscard]] cl_int text(const std::string& words) const {
    return bytes(words.c_str(), words.size() + 1);
  }
  [[nodiscard]] cl_int number(cl_ulong whole) const { return bytes(&whole, sizeof whole); }
  [[nodiscard]] cl_int word(cl_uint whole) const { return bytes(&whole, sizeof whole); }
};

inline std::string extensions_of(const cl_icd_dispatch& driver, cl_device_id device) {
  std::size_t size = 0;
  driver.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, 0, nullptr, &size);
  std::vector<char> names(size + 1);
  driver.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, size, names.data(), nullptr);
  return names.data();
}

}  // namespace breakeven::test
