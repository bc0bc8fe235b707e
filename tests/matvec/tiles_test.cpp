// int8 batches on tiles: on a model of AMX everywhere, and on AMX itself where there is one.
#include <gmock/gmock.h>

#include <utility>

#include "cases/workload.h"
#include "kernels/catalog.h"
#include "kernels/cpu/one_core.h"
#include "kernels/cpu/thread_pool.h"
#include "kernels/cpu/threads.h"
#include "kernels/network/host.h"
#include "kernels/network/network_trial.h"
#include "tests/matvec/guarded_call.h"
#include "tests/matvec/tile_model.h"

namespace breakeven::test {
namespace {

Shape tiled_shape(int rows, int cols, int batch) {
  return Shape::dense(rows, cols).with_batch(batch).with_format(int8::format);
}

class cpu_tiles : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    modelled_products = 0;
    if (GetParam()) tile_kernels() = &modelled_tiles;
    if (tile_kernels() == nullptr) GTEST_SKIP() << "this processor does not have AMX";
  }

  void TearDown() override {
    tile_kernels() = own_;
    EXPECT_EQ(modelled_products > 0, GetParam());
  }

  static testing::AssertionResult is_right(Problem problem) {
    EXPECT_TRUE(takes_tiles(problem.shape, problem.shape.batch())) << problem.shape.text();
    const auto make = [](const Matrix& matrix) { return make_simd_executor(matrix); };
    return GuardedCall(std::move(problem)).check(make, {.fence = Placement::Fence::after});
  }

 private:
  const TileKernels* own_ = tile_kernels();
};

TEST_P(cpu_tiles, have_the_bits_of_the_reference_at_every_edge) {
  for (const Shape& shape :
       {tiled_shape(64, 128, 16), tiled_shape(32, 64, 64), tiled_shape(33, 127, 17),
        tiled_shape(49, 63, 49), tiled_shape(17, 193, 33), tiled_shape(88, 130, 9),
        tiled_shape(16, 2200, 31), tiled_shape(131, 49, 100)}) {
    EXPECT_TRUE(is_right(Problem(shape)));
  }
}

TEST_P(cpu_tiles, take_any_weights_and_saturate_their_inputs) {
  Problem problem(tiled_shape(40, 131, 20));
  Random random(2);
  for (std::byte& weight : problem.weights) weight = static_cast<std::byte>(random.bits());
  for (float& x : problem.x) x *= 5;
  problem.x[0] = 1e30F;
  EXPECT_TRUE(is_right(std::move(problem)));
}

TEST_P(cpu_tiles, are_right_however_threads_cut_the_product) {
  pool_threads();
  const GuardedCall call(tiled_shape(83, 150, 70));
  for (const Split split : {Split{2, 1, 1}, {1, 1, 4}, {6, 1, 1}, {3, 1, 2}, {2, 1, 2, 2, 2}}) {
    for (const Wake wake : {Wake::always, Wake::if_busy}) {
      const auto make = [&](const Matrix& of) { return make_split_executor(of, split, wake); };
      EXPECT_TRUE(call.check(make, {1, 2, 3}));
    }
  }
}

TEST_P(cpu_tiles, serve_networks) {
  const Workload workload = with_transfers(
      {.name = "tiles",
       .steps = {{"streams", tiled_shape(72, 130, 1)}, {"items", tiled_shape(70, 72, 40)}}});
  for (const auto make : {make_own_streams_network, make_shared_layers_network}) {
    for (const int streams : {1, 17}) {
      const auto factory = [&](const Stack& stack, const Case& id, const DevicePtr&) {
        return make(stack, id.streams, std::min(2, pool_threads()));
      };
      const Case id = network_case("cpu_threads", network_id(workload), streams);
      EXPECT_NO_THROW(make_network_trial(factory, id, nullptr)->check());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(on, cpu_tiles, testing::Bool(),
                         [](const auto& is_model) { return is_model.param ? "model" : "amx"; });

}  // namespace
}  // namespace breakeven::test
