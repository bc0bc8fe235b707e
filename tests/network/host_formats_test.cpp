// The CPU's networks with every weight format in one.
#include <gtest/gtest.h>

#include "kernels/catalog.h"
#include "kernels/network/host.h"
#include "tests/network/networks.h"

namespace breakeven::test {
namespace {

TEST(HostFormats, EveryHostPathRunsAMixedNetwork) {
  const Workload workload = parse_steps(
      "37x21/int8 30x30@2/float16 48x19:64/bfloat16 40x37~0.3@2/int8 16x48 5x7#3/int8 "
      "7x5#3/float16 33x20~0.5#2/int8 16x4~0.01/int8 3x150/bfloat16 9x6/int8");
  for (const char* path : {"cpu_simd", "cpu_threads", "cpu_split"}) {
    for (const int streams : {1, 11}) {
      const CatalogEntry& entry = *find_entry(catalog(), Operation::network, path);
      const Case id = network_case(path, network_id("test", workload), streams);
      EXPECT_NO_THROW(prepare_trial(entry, id, nullptr)->check()) << path << ", " << streams;
    }
  }
}

// No trial decides these, so a busy core cannot change them.
TEST(HostFormats, SmallLayersAreNeverSharedAndLargeOnesAlways) {
  const RandomNetwork small(parse_steps("192x328/int8 480x272/int8 128x688/int8 40x128/int8"));
  for (const int streams : {16, 64, 256, 1024}) {
    EXPECT_LE(gain_of_shared_layers(small.stack(), streams, 16), 1) << streams;
  }
  const RandomNetwork large(parse_steps("1536x576 576x1536"));
  EXPECT_GT(gain_of_shared_layers(large.stack(), 1, 16), 4);
}

// Without a clamp, some inputs of the int8 layers are beyond [-1, 1].
TEST(HostFormats, AreRightWhereLayersAreSplit) {
  const RandomNetwork network(parse_steps(
      "300x500/float16 1030x700/int8 90x400#3/bfloat16 1100x900~0.8/int8 200x900 30x2000/int8"));
  const Stack stack = with_every_activation(network.stack());
  for (const auto make : {make_own_streams_network, make_shared_layers_network}) {
    for (const auto& [streams, threads] : {std::pair(1, 5), {19, 3}}) {
      EXPECT_NO_THROW(check_network(*make(stack, streams, threads), stack, streams, Signs::mixed))
          << streams << " streams on " << threads;
    }
  }
}

}  // namespace
}  // namespace breakeven::test
