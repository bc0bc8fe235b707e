#include "kernels/opencl/formats.h"

#include <fmt/format.h>

#include <algorithm>

#include "breakeven/error.h"
#include "cases/formats/int8.h"
#include "kernels/opencl/runtime/measured.h"

namespace breakeven::opencl {
namespace {

// One program may hold several formats.
std::string redefinition(const char* name, int value) {
  return fmt::format("#undef {0}\n#define {0} {1}", name, value);
}

std::string format_file(const WeightFormat& format, const char* name) {
  return fmt::format("{}/{}", format.name, name);
}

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

std::vector<Sources> dot_product_candidates(const DeviceInfo& device) {
  std::vector<Sources> found;
  if (device.has_extension("cl_khr_integer_dot_product")) {
    found.push_back({"#define DOT_KHR"});
    // Intel's compiler declares the functions only from OpenCL C 2.0 on.
    if (device.version.starts_with("OpenCL 3."))
      found.push_back({"#define DOT_KHR", "-cl-std=CL3.0"});
  }
  if (takes_ptx(device)) found.push_back({"#define DOT_PTX"});
  if (device.type != "cpu" && device.platform.starts_with("AMD")) {
    found.push_back({"#define DOT_AMD_MIXED"});
    found.push_back({"#define DOT_AMD_SIGNED"});
  }
  if (device.has_extension("cl_arm_integer_dot_product_int8")) found.push_back({"#define DOT_ARM"});
  return found;
}

bool dot_product_works(Runtime& runtime, const Sources& form, int input_offset) {
  const std::vector<cl_uint4> samples = dot_product_samples();
  std::vector<cl_uint4> results = samples;
  try {
    const std::string probe = fmt::format("#define PROBE\n#define INPUT_OFFSET {}", input_offset);
    Kernel kernel(runtime, runtime.program(joined({{"inline.cl", probe}, form, {dot_file}})),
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
    for (const Sources& form : dot_product_candidates(runtime.info())) {
      if (dot_product_works(runtime, form, int8::input_offset)) return joined({form, {dot_file}});
    }
    return Sources{dot_file};
  });
}

Sources format_sources(Runtime& runtime, const WeightFormat& format) {
  const Sources traits = {redefinition("BLOCK_ROWS", format.block_rows),
                          redefinition("BLOCK_COLS", format.block_cols),
                          redefinition("HAS_SPARSE", int{format.has_sparse}),
                          redefinition("IS_QUANTISED", int{format.is_quantised})};
  const std::string weights = format_file(format, "weights.cl");
  if (!format.is_quantised) return joined({traits, {weights, "floating.cl"}});
  return joined({traits, rounding_sources(format), fastest_dot_product(runtime), {weights}});
}

Sources rounding_sources(const WeightFormat& format) {
  if (!format.is_quantised) return {};
  return {redefinition("INPUT_OFFSET", int8::input_offset), format_file(format, "rounding.cl")};
}

}  // namespace breakeven::opencl
