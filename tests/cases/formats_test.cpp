// What each weight format stores for a number.
#include <gmock/gmock.h>

#include <cmath>

#include "breakeven/weight_format.h"
#include "cases/formats/int8.h"
#include "cases/workload.h"
#include "tests/input/refusal.h"

namespace breakeven::test {
namespace {

std::uint16_t stored(const char* format, float value) {
  std::uint16_t bits = 0;
  weight_format(format).encode(&bits, &value, 1);
  return bits;
}

float value_of(const char* format, std::uint16_t bits) {
  float value = 0;
  weight_format(format).decode(&value, &bits, 1);
  return value;
}

TEST(WeightFormat, StoresKnownBits) {
  EXPECT_EQ(stored("float16", -2), 0xC000);
  EXPECT_EQ(stored("float16", 65504), 0x7BFF);
  EXPECT_EQ(stored("float16", 65520), 0x7C00);
  EXPECT_EQ(stored("float16", 0x1p-24F), 1);
  EXPECT_EQ(stored("bfloat16", 1), 0x3F80);
  EXPECT_EQ(stored("int8", 0.5F), 64);
  EXPECT_EQ(stored("int8", -3), 256 - 127);
  EXPECT_EQ(value_of("int8", 256 - 32), -0.25F);
  for (const char* format : {"float16", "bfloat16"}) {
    EXPECT_TRUE(std::isnan(value_of(format, stored(format, NAN))));
    EXPECT_EQ(value_of(format, stored(format, -INFINITY)), -INFINITY);
  }
}

TEST(WeightFormat, SixteenBitsRoundToNearestEven) {
  for (const char* format : {"float16", "bfloat16"}) {
    for (std::uint16_t bits = 0; std::isfinite(value_of(format, bits + 1)); ++bits) {
      const float low = value_of(format, bits);
      const float middle = low + (value_of(format, bits + 1) - low) / 2;
      ASSERT_EQ(stored(format, -low), bits | 0x8000) << format;
      ASSERT_EQ(stored(format, std::nextafter(middle, 0.0F)), bits) << format;
      ASSERT_EQ(stored(format, middle), bits + bits % 2) << format;
      ASSERT_EQ(stored(format, std::nextafter(middle, INFINITY)), bits + 1) << format;
    }
  }
}

TEST(WeightFormat, Int8FollowsLpcnetsArithmetic) {
  EXPECT_EQ(int8::quantise(-1), int8::input_offset - 127);
  EXPECT_EQ(int8::quantise(1), int8::input_offset + 127);
  EXPECT_EQ(int8::quantise(0.5F), int8::input_offset == 0 ? 64 : 190);  // Ties go to even.
  EXPECT_EQ(int8::quantise(9), int8::input_offset == 0 ? 127 : 255);
  EXPECT_EQ(int8::accumulate(0.25F, 100), 4164 * (1.0F / 128 / 127));
}

TEST(WeightFormat, AnUnknownOneIsRefusedByName) {
  EXPECT_THAT(refusal([] { weight_format("int4"); }),
              testing::HasSubstr("'int4'; there are float32, float16, bfloat16, int8"));
}

TEST(WeightFormat, IsPartOfAStoredNetwork) {
  const std::string text = "64x32>128 2*384x128@4/int8 96x96~0.1#8/int8 8x8:16<32/bfloat16";
  const Workload workload = parse_steps(text);
  EXPECT_EQ(steps_text(workload), text);
  EXPECT_EQ(workload.formats().size(), 3);
  EXPECT_EQ(workload.weight_bytes(), 64 * 32 * 4 + 2 * 384 * 128 + 29 * 32 + 120 * 2);
}

}  // namespace
}  // namespace breakeven::test
