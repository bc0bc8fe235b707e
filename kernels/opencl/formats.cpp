#include "kernels/opencl/formats.h"

#include <fmt/format.h>

#include <algorithm>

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

cl::Program probe_program(Runtime& runtime, const Sources& sources, int input_offset) {
  const std::string probe = fmt::format("#define PROBE\n#define INPUT_OFFSET {}", input_offset);
  return runtime.program(joined({{"inline.cl", probe}, sources}));
}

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
    samples.push_back({{i * 0x9E3779B1U, i * 0x85EBCA6BU, i * 0xC2B2AE35U, i * 0x27D4EB2FU}});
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

bool tile_works(Runtime& runtime) {
  constexpr std::size_t steps = 13;
  std::vector<cl_uint4> values = dot_product_samples();
  values.resize(16 * steps + 256);
  try {
    Kernel kernel(runtime, probe_program(runtime, {tile_file}, int8::input_offset),
                  "multiply_samples");
    kernel.set(1, cl_int{steps});
    kernel.set_size(1, 32);
    run_on(runtime, kernel, values);
  } catch (const DeviceError&) {
    return false;  // The instruction came with Ampere.
  }
  // Each of the 32 work-items has 4 rows, 2 packs and 4 streams.
  for (std::size_t at = 0; at < 1024; ++at) {
    const std::size_t item = at / 32;
    const cl_uint4* quad = &values[item / 4 * steps];
    const cl_uint4* pack = &values[(8 + item % 4 * 2 + at / 4 % 2) * steps];
    cl_uint sum = 0;
    for (std::size_t step = 0; step < steps; ++step)
      sum = exact_dot_product({{sum, quad[step].s[at / 8 % 4], pack[step].s[at % 4]}},
                              int8::input_offset);
    if (values[16 * steps + at / 4].s[at % 4] != sum) return false;
  }
  return true;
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
    Kernel kernel(runtime, probe_program(runtime, joined({form, {dot_file}}), input_offset),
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

bool has_int8_tiles(Runtime& runtime) {
  return takes_ptx(runtime.info()) &&
         runtime.remember("int8 tiles", [&] { return tile_works(runtime); });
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
