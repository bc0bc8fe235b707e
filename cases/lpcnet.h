// LPCNet's sizes and deadlines (drowe67/LPCNet at commit c8e51ac).
#pragma once

#include <vector>

#include "breakeven/shape.h"

namespace breakeven {

namespace lpcnet {
inline constexpr int frame_samples = 160;
inline constexpr int features = 102;
inline constexpr int condition = 128;
inline constexpr int lpc_order = 16;
inline constexpr int units_a = 384;
inline constexpr int units_b = 16;
inline constexpr int levels = 256;
inline constexpr float probability_floor = 0.002F;
}  // namespace lpcnet

inline constexpr double lpcnet_sample_us = 62.5;
inline constexpr double lpcnet_frame_us = 10000;

/// The seven distinct dense shapes.
std::vector<Shape> lpcnet_dense_shapes();
inline Shape lpcnet_sparse_shape() { return Shape::sparse(1152, 384, 0.1); }
/// The seven dense shapes and the sparse one.
std::vector<Shape> lpcnet_shapes();

/// The two tiny cases of LPCNet's own test_vec.
inline Shape test_vec_dense_shape() { return Shape::dense(160, 2, 1); }
inline Shape test_vec_sparse_shape() { return Shape::sparse(32, 2, 0.75); }

}  // namespace breakeven
