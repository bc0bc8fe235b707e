#include "tests/matvec/guarded_call.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <span>
#include <stdexcept>

#include "breakeven/error.h"
#include "kernels/matvec_trial.h"

namespace breakeven::test {
namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

// Bytes of all ones are NaN in every floating-point format.
std::shared_ptr<std::byte> heap_array(std::size_t bytes, std::size_t offset) {
  const auto block = std::make_shared<Bytes>(offset + bytes, std::byte{0xFF});
  return {block, block->data() + offset};
}

std::shared_ptr<std::byte> fenced_array(std::size_t bytes, Placement::Fence fence) {
  const std::size_t page = sysconf(_SC_PAGESIZE);
  const std::size_t usable = (bytes / page + 1) * page;
  const std::size_t mapped = usable + 2 * page;
  void* start = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  std::byte* array = static_cast<std::byte*>(start) + page;
  if (mprotect(array, usable, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  if (fence == Placement::Fence::after) array += usable - bytes;
  return {array, [=](std::byte*) { munmap(start, mapped); }};
}

template <typename Array>
std::shared_ptr<void> placed_copy(const Array& values, std::size_t offset_bytes,
                                  Placement::Fence fence) {
  const auto bytes = std::as_bytes(std::span(values));
  auto array = fence == Placement::Fence::none ? heap_array(bytes.size(), offset_bytes)
                                               : fenced_array(bytes.size(), fence);
  std::ranges::copy(bytes, array.get());
  return array;
}

void check_one_call(Executor& executor, const Problem& problem, const Floats& x,
                    const Reference& reference, const Placement& placement) {
  // Adding a zero to this guard changes it too.
  constexpr float guard = -0.0F;
  constexpr int guards = 64;
  const auto placed_x = placed_copy(x, placement.x * sizeof(float), placement.fence);
  Floats guarded(guards + placement.out + problem.starting_out.size() + guards, guard);
  const Floats untouched = guarded;
  float* out = guarded.data() + guards + placement.out;
  std::copy(problem.starting_out.begin(), problem.starting_out.end(), out);

  run_once(executor, problem.shape, out, static_cast<const float*>(placed_x.get()));

  reference.check(out, executor.input_error());
  const auto differ = [](const void* a, const void* b, std::size_t floats) {
    return std::memcmp(a, b, floats * sizeof(float)) != 0;
  };
  std::fill_n(out, problem.starting_out.size(), guard);
  if (differ(guarded.data(), untouched.data(), guarded.size())) {
    throw WrongAnswer("it wrote outside out");
  }
  if (differ(placed_x.get(), x.data(), x.size())) throw WrongAnswer("it changed x");
}

}  // namespace

GuardedCall::GuardedCall(Problem problem)
    : problem_(std::move(problem)),
      other_x_(problem_.x.rbegin(), problem_.x.rend()),
      reference_(problem_.reference()),
      other_reference_(problem_.matrix(), other_x_.data(), problem_.starting_out.data()) {
  const int gap = shape().stride() - shape().rows();
  if (gap <= 0) return;
  Floats values = problem_.values();
  for (std::int64_t col = 1; col < shape().cols(); ++col) {
    std::fill_n(&values[col * shape().stride() - gap], gap, not_a_number);
  }
  problem_.set_values(values);
}

testing::AssertionResult GuardedCall::check(const MakeExecutor& make,
                                            const Placement& placement) const {
  const auto weights =
      placed_copy(problem_.weights, std::size_t{1} * placement.weights * shape().format().bytes,
                  placement.fence);
  const std::vector<int> exact_idx = problem_.idx;
  try {
    const auto executor = make(Matrix::of(shape(), weights.get(), exact_idx.data()));
    check_one_call(*executor, problem_, problem_.x, reference_, placement);
    check_one_call(*executor, problem_, other_x_, other_reference_, placement);
  } catch (const std::runtime_error& error) {
    return testing::AssertionFailure()
           << shape().text() << ", offsets " << placement.weights << ' ' << placement.x << ' '
           << placement.out << ": " << error.what();
  }
  return testing::AssertionSuccess();
}

Problem problem_with_index(const Shape& shape, std::vector<int> idx) {
  Problem problem(shape);
  problem.idx = std::move(idx);
  Random random(2);
  problem.weights = random_weights(shape.format(), problem.matrix().weight_floats(), 1, random);
  return problem;
}

}  // namespace breakeven::test
