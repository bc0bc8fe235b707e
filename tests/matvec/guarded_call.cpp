#include "tests/matvec/guarded_call.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "breakeven/error.h"
#include "kernels/matvec_trial.h"

namespace breakeven::test {
namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

std::shared_ptr<float> heap_array(std::size_t count, int offset) {
  const auto block = std::make_shared<Floats>(offset, not_a_number);
  block->reserve(offset + count);
  block->resize(offset + count);
  return {block, block->data() + offset};
}

std::shared_ptr<float> fenced_array(std::size_t count, Placement::Fence fence) {
  const std::size_t page = sysconf(_SC_PAGESIZE);
  const std::size_t usable = (count * sizeof(float) / page + 1) * page;
  const std::size_t mapped = usable + 2 * page;
  void* start = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  float* array = reinterpret_cast<float*>(static_cast<char*>(start) + page);
  if (mprotect(array, usable, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  if (fence == Placement::Fence::after) array += usable / sizeof(float) - count;
  return {array, [=](float*) { munmap(start, mapped); }};
}

std::shared_ptr<float> placed_copy(const Floats& values, int offset, Placement::Fence fence) {
  auto array = fence == Placement::Fence::none ? heap_array(values.size(), offset)
                                               : fenced_array(values.size(), fence);
  std::copy(values.begin(), values.end(), array.get());
  return array;
}

void check_one_call(Executor& executor, const Problem& problem, const Floats& x,
                    const Reference& reference, const Placement& placement) {
  // Adding a zero to this guard changes it too.
  constexpr float guard = -0.0F;
  constexpr int guards = 64;
  const auto placed_x = placed_copy(x, placement.x, placement.fence);
  Floats guarded(guards + placement.out + problem.starting_out.size() + guards, guard);
  const Floats untouched = guarded;
  float* out = guarded.data() + guards + placement.out;
  std::copy(problem.starting_out.begin(), problem.starting_out.end(), out);

  run_once(executor, problem.shape, out, placed_x.get());

  reference.check(out);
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
  for (std::int64_t col = 1; gap > 0 && col < shape().cols(); ++col) {
    std::fill_n(&problem_.weights[col * shape().stride() - gap], gap, not_a_number);
  }
}

testing::AssertionResult GuardedCall::check(const MakeExecutor& make,
                                            const Placement& placement) const {
  const auto weights = placed_copy(problem_.weights, placement.weights, placement.fence);
  const std::vector<int> exact_idx = problem_.idx;
  try {
    const auto executor = make({shape(), weights.get(), exact_idx.data()});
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
  problem.weights.resize(problem.matrix().weight_floats());
  Random random(2);
  for (float& weight : problem.weights) weight = random.symmetric();
  return problem;
}

}  // namespace breakeven::test
