#include "kernels/opencl/network/cooperative.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/opencl/runtime/measured.h"

namespace breakeven::opencl {
namespace {

// network_turn.cl's Turn.
struct Turn {
  DeviceCall call;
  cl_int steps, block_quads;
  cl_int quads_each;
  cl_int given;
  cl_int from_at, to_at;
  cl_int takes_local, gives_local;
  cl_int repeats;
};

// The steps whose weights a work-item holds while it waits.
constexpr int steps_ahead = 8;
// Of a stream. A group that falls so far behind that its words are overwritten gives up.
constexpr int ring_words = 16 * most_joined_floats;
// One group reads so many weights in the time that it would take to hear from the others.
constexpr double lone_group_bytes = 48e3;
constexpr int most_safe_passes = 4096;

int cooperative_group_size(const DeviceInfo& device) {
  // The largest needs a little over 32 KiB of local memory.
  const std::uint64_t wanted = device.type == "cpu"                   ? 32
                               : device.local_memory_bytes > 33 << 10 ? 512
                                                                      : 256;
  return static_cast<int>(
      std::bit_floor(std::min<std::uint64_t>(device.max_work_group_size, wanted)));
}

// The work-items that split a quad's steps. A round of loads takes as long as four barriers.
int best_depth(int quads, double steps, int group_size) {
  int best = 4;
  const auto cost = [&](int depth) {
    return std::ceil(1.0 * quads * depth / group_size) *
           (4 * std::ceil(steps / depth / steps_ahead) + (depth > 16 ? 2 : 1));
  };
  for (int depth = best; depth <= std::min(group_size, 256); depth *= 2) {
    if (cost(depth) < cost(best)) best = depth;
  }
  return best;
}

}  // namespace

CooperativeCalls::CooperativeCalls(const Stack& stack, int streams, Runtime& runtime,
                                   const MemoryMode& mode, Cooperation choices)
    : streams_(streams),
      choices_(std::move(choices)),
      group_size_(cooperative_group_size(runtime.info())),
      // A CPU's threads may be put off for longer than any wait should last.
      groups_(choices_.groups.value_or(
          runtime.info().type == "cpu" ? 1 : std::max(1, full_units(runtime) / streams))),
      weights_(stack, WeightOrder::quad_by_quad, runtime,
               [&](const Shape& shape) { return joins_launch(shape, streams); }),
      kernel_(runtime,
              weights_.program(
                  runtime, {"network_turn.cl"}, "network_share.cl", "network_cooperative.cl",
                  fmt::format("-DSTREAMS=1 -DAHEAD={} -DGROUP={} -DMOST_ITEMS={} -DMOST_FLOATS={}",
                              steps_ahead, group_size_, most_joined_batch, most_joined_floats)),
              "run_turns"),
      turns_(plan_turns(runtime)),
      words_(runtime.new_buffer(sizeof(cl_ulong) * ring_words * streams)),
      failed_(mode.make(runtime, sizeof(float), Flow::both)) {
  runtime.zero(words_, sizeof(cl_ulong) * ring_words * streams);
  *failed_->floats() = 0;
  failed_->to_device();
  // A GPU's poll takes about 0.3 µs, so this is 2 ms and over ten times what the calls should take.
  const Workload workload = stack.workload();
  const double polls = 6000 + 100 * workload.calls() + workload.multiply_adds() / groups_ / 100;
  const double patience = std::min(runtime.info().type == "cpu" ? 2000 * polls : polls, 1e9);
  kernel_.set_arguments(weights_.buffer, turns_, words_, *failed_, groups_, ring_words,
                        static_cast<cl_int>(patience));
  kernel_.set_size(static_cast<std::size_t>(groups_) * streams, group_size_);
}

cl::Buffer CooperativeCalls::plan_turns(Runtime& runtime) {
  const Stack& stack = weights_.stack;
  std::vector<Turn> turns(stack.calls());
  gives_local_.resize(stack.calls());
  cl_int free_at = 0;
  bool last_fits_a_pass = false;
  for (std::size_t call = 0; call < stack.calls(); ++call) {
    const Shape& shape = stack.shape(call);
    if (!joins_launch(shape, streams_)) continue;
    const bool is_alone =
        groups_ == 1 ||
        static_cast<double>(shape.weight_bytes()) * shape.batch() <= lone_group_bytes;
    const auto quads = static_cast<int>(
        divide_up(divide_up(shape.rows(), 4) * shape.batch(), is_alone ? 1 : groups_));
    const int depth = best_depth(quads, shape.blocks_across() * shape.density(), group_size_);
    Turn& turn = turns[call] = {.call = weights_.described(call, depth),
                                .steps = shape.blocks_across(),
                                .block_quads = shape.format().block_rows / 4,
                                .quads_each = quads,
                                .given = static_cast<cl_int>(shape.input_floats()),
                                .to_at = -1};
    if (free_at + turn.given > ring_words) free_at = 0;
    turn.from_at = std::exchange(free_at, free_at + static_cast<cl_int>(round_up(turn.given, 16)));
    if (call > 0 && joins_launch(stack.shape(call - 1), streams_)) {
      Turn& before = turns[call - 1];
      const int wanted = turn.given;
      turn.given = std::min(wanted, before.call.rows * before.call.items);
      before.to_at = turn.from_at;
      // A few work-items would take long to repeat a short output.
      gives_local_[call - 1] = last_fits_a_pass && is_alone && wanted <= 8 * turn.given;
      before.gives_local = turn.takes_local = gives_local_[call - 1];
    }
    last_fits_a_pass = is_alone && quads * depth <= group_size_;
  }
  for (std::size_t next = stack.calls() - 1; next-- > 1;) {
    Turn& turn = turns[next - 1];
    const auto [low, high] = std::ranges::minmax(std::span(stack.order).subspan(next - 1, 3));
    if (low == high && gives_local_[next] && turn.call.index_at == 0 &&
        turn.steps <= steps_ahead * turn.call.slices) {
      turn.repeats = turns[next].repeats + 1;
    }
  }
  return runtime.constant_buffer(turns);
}

void CooperativeCalls::enqueue(int first, int last, const StreamFloats& x,
                               const StreamFloats& out) {
  safe_passes_ > 0 ? enqueue_apart(first, last, x, out) : launch(first, last, x, out);
}

void CooperativeCalls::enqueue_apart(int first, int last, const StreamFloats& x,
                                     const StreamFloats& out) {
  if (x.length != 0) launch(first, first - 1, x, {});
  for (int call = first; call <= last; ++call) {
    if (call < last && gives_local_[call]) continue;
    launch(std::exchange(first, call + 1), call, {}, call == last ? out : StreamFloats{});
  }
}

void CooperativeCalls::launch(int first, int last, const StreamFloats& x, const StreamFloats& out) {
  constexpr cl_uint tag_argument = 7;
  // A new input gets tags that no word has, so that no old output can pass for a new one.
  if (x.length != 0) tag_ += gives_local_.size();
  kernel_.set_from(tag_argument, tag_, first, last, x.buffer, static_cast<cl_int>(x.length),
                   out.buffer, static_cast<cl_int>(out.length));
  kernel_.enqueue();
}

bool CooperativeCalls::check_pass() {
  const bool failed = std::exchange(*failed_->floats(), 0) != 0;
  failed_->to_device();
  if (failed && safe_passes_ > 0) throw DeviceError("a launch did not see the last one's results");
  if (failed) {
    ++*choices_.failures;
    safe_passes_ = next_safe_passes_;
    next_safe_passes_ = std::min(2 * next_safe_passes_, most_safe_passes);
  } else if (safe_passes_ > 0) {
    --safe_passes_;
  } else {
    next_safe_passes_ = std::max(next_safe_passes_ - 1, 2);
  }
  return !failed;
}

}  // namespace breakeven::opencl
