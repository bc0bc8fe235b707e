// A network as a program runs it that knows only single products: one call for each layer, with the
// bias and the activation on its own thread.
#include "kernels/int8_scaling.h"
#include "kernels/network/paths.h"
#include "kernels/network/stack.h"

namespace breakeven {
namespace {

class CallByCallNetwork final : public NetworkExecutor {
 public:
  CallByCallNetwork(const Stack& stack, int streams,
                    std::vector<std::unique_ptr<Executor>> products)
      : stack_(stack), streams_(streams), products_(std::move(products)) {}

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
  Floats input_ = Floats(streams_ * stack_.widest_floats());
  Floats output_ = input_;
};

}  // namespace

CatalogEntry layer_by_layer_entry(const Catalog& entries, const std::string& path,
                                  const std::string& products_path) {
  std::map<Operation, CatalogEntry> products;
  for (const CatalogEntry& entry : entries) {
    if (entry.path == products_path) products.emplace(entry.operation, entry);
  }
  const auto make = [products](const Stack& stack, const Case& id, const DevicePtr& device) {
    std::vector<std::unique_ptr<Executor>> executors;
    for (const NetworkLayer& layer : stack.layers) {
      Matrix matrix = layer.matrix;
      matrix.shape = matrix.shape.with_batch(std::int64_t{matrix.shape.batch()} * id.streams);
      Case product = matvec_case(id.path, matrix.shape);
      product.cores = id.cores;
      const auto& make_product = std::get<MatvecFactory>(products.at(product.operation).make);
      executors.push_back(with_scaling(make_product(matrix, product, device), matrix));
    }
    return std::make_unique<CallByCallNetwork>(stack, id.streams, std::move(executors));
  };
  const auto refuses_product = [products](const Case& product, const DeviceInfo* device) {
    const auto entry = products.find(product.operation);
    if (entry == products.end()) return SkipReason("it has no sparse product");
    return case_skip_reason(entry->second, product, device);
  };
  return {.operation = Operation::network,
          .path = path,
          .make = make,
          .formats = products.at(Operation::dense).formats,
          .needs = products.at(Operation::dense).needs,
          .refuses = [refuses_product](const Case& id, const DeviceInfo* device) {
            return layers_skip_reason(id, device, refuses_product);
          }};
}

}  // namespace breakeven
