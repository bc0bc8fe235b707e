// cuda_graph: a network's pinned copies, cuBLAS calls and activations, captured in one CUDA graph.
#include <cmath>
#include <deque>
#include <limits>

#include "kernels/aligned.h"
#include "kernels/network/paths.h"
#include "kernels/network/stack.h"
#include "kernels/peers/entries.h"
#include "kernels/peers/gpu/cuda_library.h"

namespace breakeven {
namespace {

// cuBLAS has no clamp, so a program launches a kernel of its own after each product. It is PTX, so
// that the build needs no CUDA compiler. For each i below `count`:
//   at = i % wanted % length
//   sum = the stream's sums[at] + sums[at + piece] + ..., below `length`
//   out[i] = clamp(sum + bias[at % rows], low, high)
constexpr const char* finish_ptx = R"ptx(
.version 6.0
.target sm_50
.address_size 64
.visible .entry finish(.param .u64 out, .param .u64 sums, .param .u64 bias, .param .u32 count,
                       .param .u32 wanted, .param .u32 length, .param .u32 rows,
                       .param .f32 low, .param .f32 high, .param .u32 piece) {
  .reg .pred %past;
  .reg .u32 %group, %size, %item, %i, %count, %wanted, %length, %rows, %stream, %at, %row;
  .reg .u32 %piece;
  .reg .u64 %address;
  .reg .f32 %sum, %other;
  mov.u32 %group, %ctaid.x;
  mov.u32 %size, %ntid.x;
  mov.u32 %item, %tid.x;
  mad.lo.u32 %i, %group, %size, %item;
  ld.param.u32 %count, [count];
  setp.ge.u32 %past, %i, %count;
  @%past ret;
  ld.param.u32 %wanted, [wanted];
  ld.param.u32 %length, [length];
  ld.param.u32 %rows, [rows];
  div.u32 %stream, %i, %wanted;
  rem.u32 %at, %i, %wanted;
  rem.u32 %at, %at, %length;
  rem.u32 %row, %at, %rows;
  mad.lo.u32 %item, %stream, %length, %at;
  ld.param.u64 %address, [sums];
  mad.wide.u32 %address, %item, 4, %address;
  ld.global.f32 %sum, [%address];
  ld.param.u32 %piece, [piece];
NEXT_PIECE:
  add.u32 %at, %at, %piece;
  setp.ge.u32 %past, %at, %length;
  @%past bra ADDED;
  mad.wide.u32 %address, %piece, 4, %address;
  ld.global.f32 %other, [%address];
  add.f32 %sum, %sum, %other;
  bra NEXT_PIECE;
ADDED:
  ld.param.u64 %address, [bias];
  mad.wide.u32 %address, %row, 4, %address;
  ld.global.f32 %other, [%address];
  add.f32 %sum, %sum, %other;
  ld.param.f32 %other, [low];
  max.f32 %sum, %sum, %other;
  ld.param.f32 %other, [high];
  min.f32 %sum, %sum, %other;
  ld.param.u64 %address, [out];
  mad.wide.u32 %address, %i, 4, %address;
  st.global.f32 [%address], %sum;
  ret;
}
)ptx";

CUfunction finish_kernel() {
  static CUfunction kernel = [] {
    CUmodule loaded = nullptr;
    CUfunction found = nullptr;
    CUDA_CALL(cuModuleLoadData, &loaded, finish_ptx);
    CUDA_CALL(cuModuleGetFunction, &found, loaded, "finish");
    return found;
  }();
  return kernel;
}

class GraphNetwork final : public NetworkExecutor {
 public:
  GraphNetwork(const Stack& stack, int streams, const CudaQueue& queue)
      : stack_(stack), streams_(streams), queue_(queue) {
    const float zero = 0;
    no_bias_.send(&zero);
    for (const NetworkLayer& layer : stack.layers) {
      if (response_of(layer).curve != ResponseCurve::bounded_line) {
        throw InputError("cuda_graph has no tanh and no sigmoid");
      }
      Floats bias(layer.matrix.shape.rows());
      start_from_bias(bias.data(), layer, 0, layer.matrix.shape.rows());
      weights_.emplace_back(queue, layer.matrix.weight_floats())
          .send_unstaged(layer.matrix.weights);
      biases_.emplace_back(queue, bias.size()).send_unstaged(bias.data());
      queue.wait();
    }
    // What allocates or loads on first use must do so before the capture.
    std::fill_n(x_.pinned(), streams * stack.input_floats(), 0.0F);
    enqueue_all();
    queue.wait();
    capture();
  }

  void run(float* out, const float* x) override {
    std::copy_n(x, streams_ * stack_.input_floats(), x_.pinned());
    CUDA_CALL(cudaGraphLaunch, graph_.get(), queue_.stream);
    queue_.wait();
    std::copy_n(out_.pinned(), streams_ * stack_.output_floats(), out);
  }

  void observe(const float* x, const Observer& observer) override {
    CudaFloats seen(queue_, streams_ * stack_.widest_floats());
    x_.send(x);
    for (std::size_t call = 0; call < stack_.calls(); ++call) {
      enqueue_call(call);
      enqueue_finish(call, seen.on_device(), stack_.shape(call).output_floats());
      observer(call, seen.receive());
    }
  }

 private:
  void enqueue_finish(std::size_t call, float* out, std::int64_t wanted) const {
    const std::int64_t length = stack_.shape(call).output_floats();
    launch_finish(out, sums_.on_device(), biases_[stack_.order[call]].on_device(), wanted, length,
                  stack_.shape(call).rows(), response_of(stack_.layer(call)), length);
  }

  void launch_finish(float* out, float* sums, float* bias, unsigned wanted, unsigned length,
                     int rows, Response response, unsigned piece) const {
    constexpr unsigned group_size = 256;
    unsigned count = streams_ * wanted;
    std::array<void*, 10> arguments = {&out,    &sums, &bias,         &count,         &wanted,
                                       &length, &rows, &response.low, &response.high, &piece};
    CUDA_CALL(cuLaunchKernel, finish_kernel(), (count + group_size - 1) / group_size, 1, 1,
              group_size, 1, 1, 0, queue_.stream, arguments.data(), nullptr);
  }

  void enqueue_call(std::size_t call) const {
    const Shape& shape = stack_.shape(call);
    const bool reads_upload = call == 0 && stack_.uploads_first_input();
    if (call == 0 && !reads_upload) {  // As take_upload.
      launch_finish(between_.on_device(), x_.on_device(), no_bias_.on_device(),
                    shape.input_floats(), stack_.input_floats(), 1,
                    {.low = -INFINITY, .high = INFINITY}, shape.input_floats());
    }
    queue_.multiply(shape.with_batch(std::int64_t{shape.batch()} * streams_),
                    weights_[stack_.order[call]].on_device(),
                    (reads_upload ? x_ : between_).on_device(), sums_.on_device());
    enqueue_finish(call, (call + 1 == stack_.calls() ? out_ : between_).on_device(),
                   stack_.passed_floats(call));
  }

  void enqueue_all() {
    x_.send_unstaged(x_.pinned());
    for (std::size_t call = 0; call < stack_.calls(); ++call) enqueue_call(call);
    out_.fetch();
  }

  void capture() {
    CUDA_CALL(cudaStreamBeginCapture, queue_.stream, cudaStreamCaptureModeThreadLocal);
    cudaGraph_t captured = nullptr;
    try {
      enqueue_all();
    } catch (const DeviceError&) {
      cuda().cudaStreamEndCapture(queue_.stream, &captured);  // Other cases share the stream.
      throw;
    }
    CUDA_CALL(cudaStreamEndCapture, queue_.stream, &captured);
    cudaGraphExec_t ready = nullptr;
    const cudaError_t status = cuda().cudaGraphInstantiateWithFlags(&ready, captured, 0);
    cuda().cudaGraphDestroy(captured);
    check_cuda(status, "cudaGraphInstantiate");
    graph_ = {ready, cuda().cudaGraphExecDestroy};
  }

  Stack stack_;
  int streams_;
  const CudaQueue& queue_;
  CudaFloats x_ = CudaFloats(queue_, streams_* stack_.input_floats());
  CudaFloats out_ = CudaFloats(queue_, streams_* stack_.output_floats());
  CudaFloats sums_ = CudaFloats(queue_, streams_* stack_.widest_floats());
  CudaFloats between_ = CudaFloats(queue_, streams_* stack_.widest_floats());
  CudaFloats no_bias_ = CudaFloats(queue_, 1);
  std::deque<CudaFloats> weights_;
  std::deque<CudaFloats> biases_;
  std::unique_ptr<CUgraphExec_st, cudaError_t (*)(cudaGraphExec_t)> graph_{nullptr, nullptr};
};

SkipReason graph_layer_skip_reason(const Case& product, const DeviceInfo* device) {
  const Shape& shape = *product.shape;
  if (shape.is_sparse()) return "it has no sparse product";
  if (std::max(shape.input_floats(), shape.output_floats()) > std::numeric_limits<int>::max()) {
    return "its inputs or outputs are over the limit of 8 GiB";
  }
  return case_skip_reason(cublas_entry(/*mapped=*/false), product, device);
}

}  // namespace

CatalogEntry cuda_graph_entry() {
  const auto make = [](const Stack& stack, const Case& id, const DevicePtr& device) {
    return std::make_unique<GraphNetwork>(stack, id.streams, CudaQueue::of(device));
  };
  return {.operation = Operation::network,
          .path = "cuda_graph",
          .make = make,
          .needs = cublas_needs,
          .refuses = [](const Case& id, const DeviceInfo* device) {
            return layers_skip_reason(id, device, graph_layer_skip_reason);
          }};
}

}  // namespace breakeven
