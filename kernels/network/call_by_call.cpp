#include "kernels/network/call_by_call.h"

#include <algorithm>

#include "kernels/aligned.h"
#include "kernels/int8_scaling.h"

namespace breakeven {
namespace {

class CallByCallNetwork final : public NetworkExecutor {
 public:
  CallByCallNetwork(const Stack& stack, int streams,
                    std::vector<std::unique_ptr<Executor>> products)
      : stack_(stack),
        streams_(streams),
        products_(std::move(products)),
        input_(streams * stack.widest_floats()),
        output_(input_.size()) {}

  void run(float* out, const float* x) override { run_calls(out, x, nullptr); }

  void observe(const float* x, const Observer& observer) override {
    Floats out(streams_ * stack_.output_floats());
    run_calls(out.data(), x, observer);
  }

  // A threaded product adds in another order where it finds the workers asleep.
  [[nodiscard]] bool is_repeatable() const override { return false; }

 private:
  void run_calls(float* out, const float* x, const Observer& observer) {
    if (!stack_.uploads_first_input()) {
      take_upload(input_.data(), stack_, x, streams_);
      x = input_.data();
    }
    for (std::size_t call = 0; call < stack_.calls(); ++call) {
      const bool is_last = call + 1 == stack_.calls();
      const NetworkLayer& layer = stack_.layer(call);
      const int rows = layer.matrix.shape.rows();
      const std::int64_t length = layer.matrix.shape.output_floats();
      float* sums = is_last && stack_.output_floats() == length ? out : output_.data();
      for (std::int64_t at = 0; at < streams_ * length; at += rows) {
        start_from_bias(sums + at, layer, 0, rows);
      }
      products_[stack_.order[call]]->run(sums, x);
      kernels_.activate(sums, streams_ * length, response_of(layer));
      if (observer) observer(call, sums);
      if (stack_.passed_floats(call) == length) {
        std::swap(input_, output_);
      } else {
        fit_streams(is_last ? out : input_.data(), stack_.passed_floats(call), sums, length,
                    streams_);
      }
      x = input_.data();
    }
  }

  const ActivationKernels& kernels_ = table_for<ActivationKernels>(best_set());
  Stack stack_;
  int streams_;
  std::vector<std::unique_ptr<Executor>> products_;
  Floats input_;
  Floats output_;
};

}  // namespace

std::unique_ptr<NetworkExecutor> make_call_by_call_network(
    const Stack& stack, int streams,
    const std::function<std::unique_ptr<Executor>(const Matrix&)>& make_product) {
  std::vector<std::unique_ptr<Executor>> products;
  for (const NetworkLayer& layer : stack.layers) {
    Matrix matrix = layer.matrix;
    matrix.shape = matrix.shape.with_batch(std::int64_t{matrix.shape.batch()} * streams);
    products.push_back(with_scaling(make_product(matrix), matrix));
  }
  return std::make_unique<CallByCallNetwork>(stack, streams, std::move(products));
}

}  // namespace breakeven
