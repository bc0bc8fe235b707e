// Running a whole network, layer after layer, on a path of the caller's choice.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "breakeven/device.h"
#include "breakeven/executor.h"

namespace breakeven {

enum class Activation { none, relu, tanh, sigmoid, clamp };

/// output = activation(matrix * input + bias). Its arrays must be filled, must not change, and must
/// outlive what runs it. A layer may stand several times in a network, and is then stored once.
struct NetworkLayer {
  /// The shape's batch is that of one stream, as for the positions of a convolution.
  Matrix matrix;
  /// One value for each row, or null.
  const float* bias = nullptr;
  Activation activation = Activation::none;
  /// The bounds of `Activation::clamp`.
  float low = -1;
  float high = 1;
  /// Takes the last layer's output repeated or cut to fit. Otherwise their lengths must agree.
  bool fits_input = false;
};

class NetworkExecutor {
 public:
  /// Gets the number of a call and all streams' outputs of it.
  using Observer = std::function<void(std::size_t call, const float* out)>;

  NetworkExecutor() = default;
  NetworkExecutor(const NetworkExecutor&) = delete;
  NetworkExecutor& operator=(const NetworkExecutor&) = delete;
  virtual ~NetworkExecutor() = default;

  /// Takes every stream through the layers, overwrites `out` with the last one's output, and blocks
  /// until it is there. In both arrays, which must not overlap, one stream follows another. Throws
  /// DeviceError.
  virtual void run(float* out, const float* x) = 0;

  /// The same with a stop after each layer, which is slow.
  virtual void observe(const float* x, const Observer& observer) = 0;

  /// Whether `run` and `observe` give the same bits for the same input, every time.
  [[nodiscard]] virtual bool is_repeatable() const { return true; }
};

/// The paths that can run this network here. `device` may be null. Throws InputError for layers
/// that make no sense, and for more than 100,000 of them.
std::vector<std::string> runnable_network_paths(const std::vector<NetworkLayer>& layers,
                                                int streams, const Device* device);

/// `cores` limits the threads of any path; 0 allows all. Throws InputError also where the path is
/// unknown or cannot run this here, and DeviceError.
std::unique_ptr<NetworkExecutor> make_network_executor(
    const std::string& path, const std::vector<NetworkLayer>& layers, int streams,
    const std::shared_ptr<Device>& device = nullptr, int cores = 0);

}  // namespace breakeven
