// cpu_onednn and cpu_onednn_amx: oneDNN's int8 inner product, on weights that it has packed.
#include <fmt/format.h>
#include <oneapi/dnnl/dnnl.h>

#include <optional>
#include <stdexcept>

#include "kernels/aligned.h"
#include "kernels/autotuner.h"
#include "kernels/matrix.h"
#include "kernels/offload.h"
#include "kernels/peers/entries.h"
#include "kernels/peers/shared_library.h"

namespace breakeven {
namespace {

struct OneDnn {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a declarator.
#define FROM_LIBRARY(name) decltype(&::dnnl_##name) name = BREAKEVEN_FUNCTION(library, dnnl_##name)
  SharedLibrary library{fmt::format("libdnnl.so.{}", DNNL_VERSION_MAJOR)};
  void (*set_threads)(int) = library.function<void(int)>("omp_set_num_threads");
  FROM_LIBRARY(get_effective_cpu_isa);
  FROM_LIBRARY(engine_create);
  FROM_LIBRARY(stream_create);
  FROM_LIBRARY(memory_create);
  FROM_LIBRARY(memory_destroy);
  FROM_LIBRARY(reorder_primitive_desc_create);
  FROM_LIBRARY(primitive_desc_query);
  FROM_LIBRARY(primitive_desc_query_md);
  FROM_LIBRARY(primitive_desc_destroy);
  FROM_LIBRARY(primitive_create);
  FROM_LIBRARY(primitive_execute);
  FROM_LIBRARY(primitive_destroy);
#if DNNL_VERSION_MAJOR >= 3
  FROM_LIBRARY(memory_desc_create_with_tag);
  FROM_LIBRARY(memory_desc_destroy);
  FROM_LIBRARY(inner_product_forward_primitive_desc_create);
  FROM_LIBRARY(primitive_desc_clone);
  FROM_LIBRARY(primitive_desc_next_impl);
#else
  FROM_LIBRARY(memory_desc_init_by_tag);
  FROM_LIBRARY(inner_product_forward_desc_init);
  FROM_LIBRARY(primitive_desc_iterator_create);
  FROM_LIBRARY(primitive_desc_iterator_fetch);
  FROM_LIBRARY(primitive_desc_iterator_next);
  FROM_LIBRARY(primitive_desc_iterator_destroy);
#endif
#undef FROM_LIBRARY
};

constexpr auto& dnnl = loaded<OneDnn>;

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
    check_dnnl(dnnl().engine_create(&engine, dnnl_cpu, 0));
    check_dnnl(dnnl().stream_create(&stream, engine, dnnl_stream_default_flags));
  }

  dnnl_engine_t engine = nullptr;
  dnnl_stream_t stream = nullptr;
};

constexpr auto& dnnl_queue = loaded<DnnlQueue>;

using Implementation = std::shared_ptr<dnnl_primitive_desc>;

// The two major versions differ in these two functions.
#if DNNL_VERSION_MAJOR >= 3
using Layout = std::shared_ptr<dnnl_memory_desc>;

Layout layout_of(int outer, int inner, dnnl_data_type_t type, dnnl_format_tag_t tag = dnnl_ab) {
  const dnnl_dims_t sizes = {outer, inner};
  return created(dnnl().memory_desc_destroy, dnnl().memory_desc_create_with_tag, 2, sizes, type,
                 tag);
}

std::vector<Implementation> implementations(const Layout& x, const Layout& weights,
                                            const Layout& sums) {
  const auto next =
      created(dnnl().primitive_desc_destroy, dnnl().inner_product_forward_primitive_desc_create,
              dnnl_queue().engine, dnnl_forward_inference, x.get(), weights.get(), nullptr,
              sums.get(), nullptr);
  std::vector<Implementation> all;
  do {
    all.push_back(created(dnnl().primitive_desc_destroy, dnnl().primitive_desc_clone, next.get()));
  } while (dnnl().primitive_desc_next_impl(next.get()) == dnnl_success);
  return all;
}
#else
using Layout = std::shared_ptr<dnnl_memory_desc_t>;

Layout layout_of(int outer, int inner, dnnl_data_type_t type, dnnl_format_tag_t tag = dnnl_ab) {
  const dnnl_dims_t sizes = {outer, inner};
  auto layout = std::make_shared<dnnl_memory_desc_t>();
  check_dnnl(dnnl().memory_desc_init_by_tag(layout.get(), 2, sizes, type, tag));
  return layout;
}

std::vector<Implementation> implementations(const Layout& x, const Layout& weights,
                                            const Layout& sums) {
  dnnl_inner_product_desc_t product;
  check_dnnl(dnnl().inner_product_forward_desc_init(&product, dnnl_forward_inference, x.get(),
                                                    weights.get(), nullptr, sums.get()));
  const auto next =
      created(dnnl().primitive_desc_iterator_destroy, dnnl().primitive_desc_iterator_create,
              &product, nullptr, dnnl_queue().engine, nullptr);
  std::vector<Implementation> all;
  do {
    all.emplace_back(dnnl().primitive_desc_iterator_fetch(next.get()),
                     dnnl().primitive_desc_destroy);
  } while (dnnl().primitive_desc_iterator_next(next.get()) == dnnl_success);
  return all;
}
#endif

bool name_has(const Implementation& implementation, std::string_view word) {
  const char* name = "";
  check_dnnl(dnnl().primitive_desc_query(implementation.get(), dnnl_query_impl_info_str, 0,
                                         static_cast<void*>(&name)));
  return std::string_view(name).find(word) != std::string_view::npos;
}

// A primitive with its arrays.
class DnnlCall {
 public:
  explicit DnnlCall(const Implementation& implementation)
      : primitive_(
            created(dnnl().primitive_destroy, dnnl().primitive_create, implementation.get())) {}

  void bind(int argument, std::shared_ptr<dnnl_memory> memory) {
    arguments_.push_back({argument, memory.get()});
    held_.push_back(std::move(memory));
  }

  void run() const {
    check_dnnl(dnnl().primitive_execute(primitive_.get(), dnnl_queue().stream,
                                        static_cast<int>(arguments_.size()), arguments_.data()));
  }

 private:
  std::shared_ptr<dnnl_primitive> primitive_;
  std::vector<dnnl_exec_arg_t> arguments_;
  std::vector<std::shared_ptr<dnnl_memory>> held_;
};

template <typename Description>
std::shared_ptr<dnnl_memory> dnnl_array(Description layout, void* data) {
  return created(dnnl().memory_destroy, dnnl().memory_create, layout, dnnl_queue().engine, data);
}

// oneDNN rounds in another way than LPCNet, so the two ends of a call are ours.
class OneDnnExecutor final : public Executor {
 public:
  OneDnnExecutor(const Matrix& matrix, bool with_amx)
      : shape_(matrix.shape), x_(quantised_input_bytes(shape_)), sums_(shape_.output_floats()) {
    dnnl().set_threads(1);
    const Shape& shape = matrix.shape;
    // Without VNNI it may halve the columns. After an odd one, its sums of pairs would saturate.
    const int cols = shape.blocks_across() * shape.format().block_cols;
    const Layout x = layout_of(shape.batch(), cols, dnnl_u8);
    const Layout sums = layout_of(shape.batch(), shape.rows(), dnnl_s32);
    const Layout plain = layout_of(shape.rows(), cols, dnnl_s8);
    const Layout any = layout_of(shape.rows(), cols, dnnl_s8, dnnl_format_tag_any);
    std::vector<std::int8_t> rows = int8_rows(matrix, shape.rows(), cols);

    // Its own first choice is not always its fastest. The plain loops come last.
    std::vector<DnnlCall> calls;
    for (const Implementation& each : implementations(x, any, sums)) {
      if (!calls.empty() && name_has(each, "ref")) break;
      if (!with_amx && name_has(each, "amx")) continue;
      DnnlCall& call = calls.emplace_back(each);
      call.bind(DNNL_ARG_SRC, dnnl_array(x.get(), x_.data()));
      call.bind(DNNL_ARG_WEIGHTS, packed(plain, rows.data(), each));
      call.bind(DNNL_ARG_DST, dnnl_array(sums.get(), sums_.data()));
    }
    const auto trial_us = [&](std::size_t i) {
      return typical_call_us([&] { calls[i].run(); }, 15, 200);
    };
    call_ = calls[fastest_candidate(calls.size(), trial_us)];
  }

  void run(float* out, const float* x) override {
    quantise_input(x_.data(), x, shape_);
    call_->run();
    accumulate_sums(out, sums_.data(), shape_);
  }

 private:
  static std::shared_ptr<dnnl_memory> packed(const Layout& plain, void* rows,
                                             const Implementation& product) {
    const auto* layout = dnnl().primitive_desc_query_md(product.get(), dnnl_query_weights_md, 0);
    auto weights = dnnl_array(layout, DNNL_MEMORY_ALLOCATE);
    dnnl_engine_t engine = dnnl_queue().engine;
    DnnlCall reorder(created(dnnl().primitive_desc_destroy, dnnl().reorder_primitive_desc_create,
                             plain.get(), engine, layout, engine, nullptr));
    reorder.bind(DNNL_ARG_FROM, dnnl_array(plain.get(), rows));
    reorder.bind(DNNL_ARG_TO, weights);
    reorder.run();
    return weights;
  }

  Shape shape_;
  Bytes x_;
  std::vector<std::int32_t, CacheLineAllocator<std::int32_t>> sums_;
  std::optional<DnnlCall> call_;
};

}  // namespace

CatalogEntry onednn_entry(bool with_amx) {
  CatalogEntry entry = host_entry(
      Operation::dense, with_amx ? "cpu_onednn_amx" : "cpu_onednn",
      [=](const Matrix& matrix) { return std::make_unique<OneDnnExecutor>(matrix, with_amx); });
  entry.formats = {"int8"};
  entry.needs = [=](const DeviceInfo*) -> SkipReason {
    if (!dnnl().library.missing().empty()) return dnnl().library.missing();
    constexpr int amx = dnnl_cpu_isa_avx512_core_amx;
    const bool has_amx = (dnnl().get_effective_cpu_isa() & amx) == amx;
    return with_amx && !has_amx ? "this processor does not have AMX" : "";
  };
  return entry;
}

}  // namespace breakeven
