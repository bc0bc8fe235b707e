// The cpu_onednn paths: oneDNN's inner product, on weights that it has packed.
#include <fmt/format.h>
#include <oneapi/dnnl/dnnl.h>

#include <optional>
#include <stdexcept>

#include "kernels/aligned.h"
#include "kernels/autotuner.h"
#include "kernels/caller.h"
#include "kernels/matrix.h"
#include "kernels/offload.h"
#include "kernels/peers/cpu/peer_threads.h"
#include "kernels/peers/entries.h"
#include "kernels/peers/shared_library.h"

namespace breakeven {
namespace {

struct OneDnn {
  SharedLibrary library{fmt::format("libdnnl.so.{}", DNNL_VERSION_MAJOR)};
  void (*set_threads)(int) = library.function<void(int)>("omp_set_num_threads");
  int (*thread_number)() = library.function<int()>("omp_get_thread_num");
  int (*pause_threads)(int) = library.function<int(int)>("omp_pause_resource_all");
  using Parallel = void(void (*function)(void*), void* data, unsigned threads, unsigned flags);
  Parallel* parallel = library.function<Parallel>("GOMP_parallel");
  decltype(&dnnl_memory_set_data_handle) set_data =
      BREAKEVEN_FUNCTION(library, dnnl_memory_set_data_handle);
  decltype(&dnnl_primitive_execute) execute = BREAKEVEN_FUNCTION(library, dnnl_primitive_execute);
};

constexpr auto& dnnl = loaded<OneDnn>;

// The functions of the set-up are looked up at each use. Only those above run in a timed call.
#define DNNL(name) dnnl().library.required<decltype(dnnl_##name)>("dnnl_" #name)

void check_dnnl(dnnl_status_t status) {
  if (status == dnnl_success) return;
  throw std::runtime_error(fmt::format("oneDNN failed with status {}", static_cast<int>(status)));
}

// The object that `create(&object, arguments...)` makes.
template <typename Object, typename Create, typename... Arguments>
std::shared_ptr<Object> created(dnnl_status_t (*destroy)(Object*), Create create,
                                Arguments... arguments) {
  Object* object = nullptr;
  check_dnnl(create(&object, arguments...));
  return {object, destroy};
}

struct DnnlQueue {
  DnnlQueue() {
    check_dnnl(DNNL(engine_create)(&engine, dnnl_cpu, 0));
    check_dnnl(DNNL(stream_create)(&stream, engine, dnnl_stream_default_flags));
  }

  dnnl_engine_t engine = nullptr;
  dnnl_stream_t stream = nullptr;
};

constexpr auto& dnnl_queue = loaded<DnnlQueue>;

struct OpenMpThreads {
  static void start_threads(std::vector<cpu_set_t>& places) {
    dnnl().set_threads(static_cast<int>(places.size()));
    const auto pin = [](void* all) {
      const int thread = dnnl().thread_number();
      if (thread > 0)
        sched_setaffinity(0, sizeof(cpu_set_t), static_cast<cpu_set_t*>(all) + thread);
    };
    dnnl().parallel(pin, places.data(), places.size(), 0);
  }

  static void end_threads() {
    constexpr int omp_pause_soft = 1;
    dnnl().pause_threads(omp_pause_soft);
    dnnl().set_threads(1);
  }
};

using Implementation = std::shared_ptr<dnnl_primitive_desc>;
using Attributes = std::shared_ptr<dnnl_primitive_attr>;

// With these a product is added to its output.
Attributes adding() {
  const auto after = created(DNNL(post_ops_destroy), DNNL(post_ops_create));
#if DNNL_VERSION_MAJOR >= 3
  check_dnnl(DNNL(post_ops_append_sum)(after.get(), 1, 0, dnnl_f32));
#else
  check_dnnl(DNNL(post_ops_append_sum)(after.get(), 1));
#endif
  auto attributes = created(DNNL(primitive_attr_destroy), DNNL(primitive_attr_create));
  check_dnnl(DNNL(primitive_attr_set_post_ops)(attributes.get(), after.get()));
  return attributes;
}

// The two major versions differ in these two functions.
#if DNNL_VERSION_MAJOR >= 3
using Layout = std::shared_ptr<dnnl_memory_desc>;

Layout layout_of(int outer, int inner, dnnl_data_type_t type, dnnl_format_tag_t tag = dnnl_ab) {
  const dnnl_dims_t sizes = {outer, inner};
  return created(DNNL(memory_desc_destroy), DNNL(memory_desc_create_with_tag), 2, sizes, type, tag);
}

std::vector<Implementation> implementations(const Layout& x, const Layout& weights,
                                            const Layout& sums, const Attributes& attributes) {
  const auto next =
      created(DNNL(primitive_desc_destroy), DNNL(inner_product_forward_primitive_desc_create),
              dnnl_queue().engine, dnnl_forward_inference, x.get(), weights.get(), nullptr,
              sums.get(), attributes.get());
  std::vector<Implementation> all;
  do {
    all.push_back(created(DNNL(primitive_desc_destroy), DNNL(primitive_desc_clone), next.get()));
  } while (DNNL(primitive_desc_next_impl)(next.get()) == dnnl_success);
  return all;
}
#else
using Layout = std::shared_ptr<dnnl_memory_desc_t>;

Layout layout_of(int outer, int inner, dnnl_data_type_t type, dnnl_format_tag_t tag = dnnl_ab) {
  const dnnl_dims_t sizes = {outer, inner};
  auto layout = std::make_shared<dnnl_memory_desc_t>();
  check_dnnl(DNNL(memory_desc_init_by_tag)(layout.get(), 2, sizes, type, tag));
  return layout;
}

std::vector<Implementation> implementations(const Layout& x, const Layout& weights,
                                            const Layout& sums, const Attributes& attributes) {
  dnnl_inner_product_desc_t product;
  check_dnnl(DNNL(inner_product_forward_desc_init)(&product, dnnl_forward_inference, x.get(),
                                                   weights.get(), nullptr, sums.get()));
  const auto next =
      created(DNNL(primitive_desc_iterator_destroy), DNNL(primitive_desc_iterator_create), &product,
              attributes.get(), dnnl_queue().engine, nullptr);
  std::vector<Implementation> all;
  do {
    all.emplace_back(DNNL(primitive_desc_iterator_fetch)(next.get()), DNNL(primitive_desc_destroy));
  } while (DNNL(primitive_desc_iterator_next)(next.get()) == dnnl_success);
  return all;
}
#endif

bool name_has(const Implementation& implementation, std::string_view word) {
  const char* name = "";
  check_dnnl(DNNL(primitive_desc_query)(implementation.get(), dnnl_query_impl_info_str, 0,
                                        static_cast<void*>(&name)));
  return std::string_view(name).find(word) != std::string_view::npos;
}

// A primitive with its arrays.
class DnnlCall {
 public:
  explicit DnnlCall(const Implementation& implementation)
      : primitive_(created(DNNL(primitive_destroy), DNNL(primitive_create), implementation.get())) {
  }

  void bind(int argument, std::shared_ptr<dnnl_memory> memory) {
    arguments_.push_back({argument, memory.get()});
    held_.push_back(std::move(memory));
  }

  void run() const {
    check_dnnl(dnnl().execute(primitive_.get(), dnnl_queue().stream,
                              static_cast<int>(arguments_.size()), arguments_.data()));
  }

 private:
  std::shared_ptr<dnnl_primitive> primitive_;
  std::vector<dnnl_exec_arg_t> arguments_;
  std::vector<std::shared_ptr<dnnl_memory>> held_;
};

template <typename Description>
std::shared_ptr<dnnl_memory> dnnl_array(Description layout, void* data) {
  return created(DNNL(memory_destroy), DNNL(memory_create), layout, dnnl_queue().engine, data);
}

// oneDNN rounds in another way than LPCNet, so the two ends of an int8 call are ours.
class OneDnnExecutor final : public PeerExecutor<OpenMpThreads> {
 public:
  OneDnnExecutor(const Matrix& matrix, bool with_amx, int threads)
      : PeerExecutor(threads), shape_(matrix.shape), is_int8_(!shape_.is_float32()) {
    if (threads == 1) dnnl().set_threads(1);
    wake();
    // Without VNNI it may halve the columns. After an odd one, its sums of pairs would saturate.
    const int cols = is_int8_ ? shape_.blocks_across() * shape_.format().block_cols : shape_.cols();
    const auto type = [&](dnnl_data_type_t for_int8) { return is_int8_ ? for_int8 : dnnl_f32; };
    const Layout x = layout_of(shape_.batch(), cols, type(dnnl_u8));
    const Layout sums = layout_of(shape_.batch(), shape_.rows(), type(dnnl_s32));
    const Layout plain =
        layout_of(shape_.rows(), cols, type(dnnl_s8), is_int8_ ? dnnl_ab : dnnl_ba);
    const Layout any = layout_of(shape_.rows(), cols, type(dnnl_s8), dnnl_format_tag_any);
    std::vector<std::int8_t> bytes;
    Floats floats;
    if (is_int8_) {
      bytes = int8_rows(matrix, shape_.rows(), cols);
      inputs_.resize(quantised_input_bytes(shape_));
      sums_.resize(shape_.output_floats());
    }
    for (std::ptrdiff_t col = 0; !is_int8_ && col < cols; ++col) {
      const float* column = matrix.weights + col * shape_.stride();
      floats.insert(floats.end(), column, column + shape_.rows());
    }
    x_array_ = dnnl_array(x.get(), inputs_.data());
    out_array_ = dnnl_array(sums.get(), sums_.data());

    // Its own first choice is not always its fastest. The plain loops come last.
    std::vector<DnnlCall> calls;
    for (const Implementation& each :
         implementations(x, any, sums, is_int8_ ? nullptr : adding())) {
      if (!calls.empty() && name_has(each, "ref")) break;
      if (!with_amx && name_has(each, "amx")) continue;
      DnnlCall& call = calls.emplace_back(each);
      call.bind(DNNL_ARG_SRC, x_array_);
      call.bind(DNNL_ARG_WEIGHTS,
                packed(plain, is_int8_ ? static_cast<void*>(bytes.data()) : floats.data(), each));
      call.bind(DNNL_ARG_DST, out_array_);
    }
    Floats trial_out(shape_.output_floats());
    Floats trial_x(shape_.input_floats());
    const auto trial_us = [&](std::size_t i) {
      call_ = calls[i];
      return typical_call_us([&] { run_as_caller(*this, trial_out, trial_x); }, 15, 200);
    };
    call_ = calls[fastest_candidate(calls.size(), trial_us, {.least_rounds = 2})];
    rest();
  }

  void run(float* out, const float* x) override {
    wake();
    if (is_int8_) {
      quantise_input(inputs_.data(), x, shape_);
      call_->run();
      return accumulate_sums(out, sums_.data(), shape_);
    }
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it only reads its source.
    check_dnnl(dnnl().set_data(x_array_.get(), const_cast<float*>(x)));
    check_dnnl(dnnl().set_data(out_array_.get(), out));
    call_->run();
  }

 private:
  static std::shared_ptr<dnnl_memory> packed(const Layout& plain, void* rows,
                                             const Implementation& product) {
    const auto* layout = DNNL(primitive_desc_query_md)(product.get(), dnnl_query_weights_md, 0);
    auto weights = dnnl_array(layout, DNNL_MEMORY_ALLOCATE);
    dnnl_engine_t engine = dnnl_queue().engine;
    DnnlCall reorder(created(DNNL(primitive_desc_destroy), DNNL(reorder_primitive_desc_create),
                             plain.get(), engine, layout, engine, nullptr));
    reorder.bind(DNNL_ARG_FROM, dnnl_array(plain.get(), rows));
    reorder.bind(DNNL_ARG_TO, weights);
    reorder.run();
    return weights;
  }

  Shape shape_;
  bool is_int8_;
  Bytes inputs_;
  AlignedArray<std::int32_t> sums_;
  std::shared_ptr<dnnl_memory> x_array_;
  std::shared_ptr<dnnl_memory> out_array_;
  std::optional<DnnlCall> call_;
};

}  // namespace

CatalogEntry onednn_entry(bool with_amx) {
  CatalogEntry entry = host_entry(
      Operation::dense, with_amx ? "cpu_onednn_amx" : "cpu_onednn",
      [=](const Matrix& matrix) { return std::make_unique<OneDnnExecutor>(matrix, with_amx, 1); });
  entry.formats = {"int8"};
  entry.needs = [=](const DeviceInfo*) -> SkipReason {
    if (!dnnl().library.missing().empty()) return dnnl().library.missing();
    constexpr int amx = dnnl_cpu_isa_avx512_core_amx;
    const bool has_amx = (DNNL(get_effective_cpu_isa)() & amx) == amx;
    return with_amx && !has_amx ? "this processor does not have AMX" : "";
  };
  return entry;
}

CatalogEntry onednn_threads_entry(const CatalogEntry& one_core) {
  return {.operation = Operation::dense,
          .path = "cpu_onednn_threads",
          .make = MatvecFactory([](const Matrix& matrix, const Case& id, const DevicePtr&) {
            return std::make_unique<OneDnnExecutor>(matrix, true, pool_threads(id.cores));
          }),
          .formats = {"float32", "int8"},
          .needs = one_core.needs};
}

}  // namespace breakeven
