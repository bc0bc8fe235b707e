#include "kernels/user/paths.h"

#include <cfenv>
#include <fstream>

#include "breakeven/error.h"
#include "kernels/peers/shared_library.h"
#include "kernels/user/device.h"
#include "kernels/user/trial.h"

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

CatalogEntry function_entry(const char* path, Entry* function, const ProblemSource& problem_of) {
  const ProbeFactory make = [problem_of, function](const Case& id, const DevicePtr& /*device*/) {
    return std::make_unique<FunctionTrial>(problem_of(id), function);
  };
  return {.operation = Operation::user, .path = path, .make = make};
}

// Nobody asked for this build, so a size at which it is wrong is refused, and is no failure.
CatalogEntry fast_math_entry(const std::string& library, const ProblemSource& problem_of) {
  // Loading it may turn on flush-to-zero, which would change the usual build's results too.
  std::fenv_t arithmetic;
  std::fegetenv(&arithmetic);
  Entry* function = loaded_function(library);
  std::fesetenv(&arithmetic);
  CatalogEntry entry = function_entry(fast_math_path, function, problem_of);
  entry.refuses = [problem_of, function, known = std::make_shared<std::map<Case, SkipReason>>()](
                      const Case& id, const DeviceInfo* /*device*/) -> SkipReason {
    if (known->contains(id)) return known->at(id);
    try {
      const auto problem = problem_of(id);
      return (*known)[id] = problem->mismatch(problem->called(function, problem->start()),
                                              "the -ffast-math build");
    } catch (const WrongAnswer& error) {
      return error.what();
    }
  };
  return entry;
}

}  // namespace

Catalog user_paths(const std::string& description_file) {
  std::ifstream file(description_file, std::ios::binary);
  const auto kernel = std::make_shared<const Description>(Description::unpacked(std::move(file)));
  Entry* function = loaded_function(kernel->library);
  // The cases of one size are set up one after the other.
  const ProblemSource problem_of =
      [kernel, function,
       last = std::make_shared<std::shared_ptr<const UserProblem>>()](const Case& id) {
        if (!*last || (*last)->n() != id.user.n) {
          last->reset();
          *last = std::make_shared<const UserProblem>(kernel, function, id.user.n);
        }
        return *last;
      };
  Catalog entries = {function_entry(function_path, function, problem_of)};
  if (!kernel->fast_math_library.empty())
    entries.push_back(fast_math_entry(kernel->fast_math_library, problem_of));
  add_kernel_paths(entries, kernel, problem_of);
  return entries;
}

}  // namespace breakeven::user
