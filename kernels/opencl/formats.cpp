#include "kernels/opencl/formats.h"

#include <fmt/format.h>

#include "cases/formats/int8.h"
#include "kernels/opencl/dot_product.h"

namespace breakeven::opencl {
namespace {

// One program may hold several formats.
std::string redefinition(const char* name, int value) {
  return fmt::format("#undef {0}\n#define {0} {1}", name, value);
}

std::string format_file(const WeightFormat& format, const char* name) {
  return fmt::format("{}/{}", format.name, name);
}

}  // namespace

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

Sources joined(const std::vector<Sources>& parts) {
  Sources all;
  for (const Sources& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace breakeven::opencl
