#include "kernels/opencl/dot_product.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "breakeven/error.h"
#include "cases/formats/int8.h"
#include "kernels/opencl/runtime/measured.h"

namespace breakeven::opencl {
namespace {

constexpr const char* dot_file = "int8/dot.cl";

// A sum, weights and inputs, as dot.cl's add_dots takes them. The first have the extreme bytes, and
// sums at both ends of the range, where a form that saturates goes wrong.
std::vector<cl_uint4> dot_product_samples() {
  std::vector<cl_uint4> samples;
  for (const cl_uint sum : {0U, 0x7FFFFFFFU, 0x80000000U}) {
    for (const cl_uint weights : {0x7F7F7F7FU, 0x81818181U, 0x80FF017FU}) {
      for (const cl_uint inputs : {0U, 0xFFFFFFFFU, 0x80808080U, 0x7F7F7F7FU}) {
        samples.push_back({{sum, weights, inputs}});
      }
    }
  }
  for (cl_uint i = 1; i <= 256; ++i) {
    samples.push_back({{i * 0x9E3779B1U, i * 0x85EBCA6BU, i * 0xC2B2AE35U}});
  }
  return samples;
}

cl_uint exact_dot_product(const cl_uint4& sample, int input_offset) {
  cl_uint sum = sample.s[0];
  for (int shift = 0; shift < 32; shift += 8) {
    const auto input = static_cast<std::uint8_t>(sample.s[2] >> shift);
    sum += static_cast<std::int8_t>(sample.s[1] >> shift) *
           (input_offset != 0 ? input : static_cast<std::int8_t>(input));
  }
  return sum;
}

}  // namespace

std::vector<std::string> dot_product_candidates(const DeviceInfo& device) {
  std::vector<std::string> found;
  if (device.has_extension("cl_khr_integer_dot_product")) found.emplace_back("#define DOT_KHR");
  if (takes_ptx(device)) found.emplace_back("#define DOT_PTX");
  if (device.type != "cpu" && device.platform.starts_with("AMD")) {
    found.insert(found.end(), {"#define DOT_AMD_MIXED", "#define DOT_AMD_SIGNED"});
  }
  if (device.has_extension("cl_arm_integer_dot_product_int8")) {
    found.emplace_back("#define DOT_ARM");
  }
  return found;
}

bool dot_product_works(Runtime& runtime, const std::string& definitions, int input_offset) {
  const std::vector<cl_uint4> samples = dot_product_samples();
  std::vector<cl_uint4> results = samples;
  try {
    const std::string probe = fmt::format("#define PROBE\n#define INPUT_OFFSET {}", input_offset);
    Kernel kernel(runtime, runtime.program({"inline.cl", probe, definitions, dot_file}),
                  "add_dots");
    kernel.set(1, cl_ulong{results.size()});
    kernel.cover(results.size());
    run_on(runtime, kernel, results);
  } catch (const DeviceError&) {
    return false;  // A fault of the device itself shows again in the portable form.
  }
  return std::ranges::equal(results, samples, [&](const cl_uint4& result, const cl_uint4& sample) {
    return result.s[0] == exact_dot_product(sample, input_offset);
  });
}

Sources fastest_dot_product(Runtime& runtime) {
  return runtime.remember("dot product", [&] {
    for (const std::string& form : dot_product_candidates(runtime.info())) {
      if (dot_product_works(runtime, form, int8::input_offset)) return Sources{form, dot_file};
    }
    return Sources{dot_file};
  });
}

}  // namespace breakeven::opencl
