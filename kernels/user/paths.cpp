#include "kernels/user/paths.h"

#include <fstream>

#include "kernels/peers/shared_library.h"

namespace breakeven::user {
namespace {

class FunctionTrial : public UserTrial {
 public:
  FunctionTrial(std::shared_ptr<const UserProblem> problem, Entry* function)
      : UserTrial(std::move(problem)), function_(function) {
    for (Argument& argument : arguments_) addresses_.push_back(argument.data());
  }

  void check() override { run_and_compare("a later call"); }

 private:
  void run_steps(std::int64_t steps) override {
    for (std::int64_t step = 0; step < steps; ++step) function_(addresses_.data());
  }

  Entry* function_;
  std::vector<void*> addresses_;
};

Entry* loaded_function(const std::string& library) {
  auto* function = SharedLibrary({library}).function<Entry>(entry_symbol);
  if (function != nullptr) return function;
  const char* cause = dlerror();
  throw InputError(std::string("the CPU function cannot be loaded: ") +
                   (cause != nullptr ? cause : "no cause is given"));
}

CatalogEntry function_entry(const char* path, Entry* function,
                            const std::shared_ptr<UserWork>& work) {
  const ProbeFactory make = [work, function](const Case& id, const DevicePtr& /*device*/) {
    return std::make_unique<FunctionTrial>(work->problem(id.user.n), function);
  };
  return {.operation = Operation::user, .path = path, .make = make};
}

// Nobody asked for this build, so a size at which it is wrong is refused, and is no failure.
CatalogEntry fast_math_entry(const std::string& library, const std::shared_ptr<UserWork>& work) {
  // Loading it may turn on flush-to-zero, which would change the usual build's results too.
  std::fenv_t arithmetic;
  std::fegetenv(&arithmetic);
  Entry* function = loaded_function(library);
  std::fesetenv(&arithmetic);
  CatalogEntry entry = function_entry(fast_math_path, function, work);
  entry.refuses = [work, function, known = std::make_shared<std::map<Case, SkipReason>>()](
                      const Case& id, const DeviceInfo* /*device*/) -> SkipReason {
    if (known->contains(id)) return known->at(id);
    try {
      const auto problem = work->problem(id.user.n);
      return (*known)[id] = problem->mismatch(problem->called(function, problem->start()),
                                              "the -ffast-math build");
    } catch (const WrongAnswer& error) {
      return error.what();
    }
  };
  return entry;
}

}  // namespace

std::shared_ptr<const UserProblem> UserWork::problem(std::int64_t n) {
  if (latest && latest->n() == n) return latest;
  latest.reset();
  return latest = std::make_shared<const UserProblem>(kernel, function, n);
}

Catalog user_paths(const std::string& description_file) {
  const auto work = std::make_shared<UserWork>();
  work->kernel = Description::unpacked(std::ifstream(description_file, std::ios::binary));
  work->function = loaded_function(work->kernel.library);
  Catalog entries = {function_entry(function_path, work->function, work)};
  if (!work->kernel.fast_math_library.empty())
    entries.push_back(fast_math_entry(work->kernel.fast_math_library, work));
  add_kernel_paths(entries, work);
  return entries;
}

}  // namespace breakeven::user
