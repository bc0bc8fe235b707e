#include "kernels/user/paths.h"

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

  void run() override { function_(addresses_.data()); }
  void check() override { run_and_compare("a later call"); }

 private:
  Entry* function_;
  std::vector<void*> addresses_;
};

}  // namespace

Catalog user_paths(const std::string& description_file) {
  std::ifstream file(description_file, std::ios::binary);
  const auto kernel = std::make_shared<const Description>(Description::unpacked(std::move(file)));
  auto* function = SharedLibrary({kernel->library}).function<Entry>(entry_symbol);
  if (function == nullptr) {
    const char* cause = dlerror();
    throw InputError(std::string("the CPU function cannot be loaded: ") +
                     (cause != nullptr ? cause : "no cause is given"));
  }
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
  const ProbeFactory make = [problem_of, function](const Case& id, const DevicePtr& /*device*/) {
    return std::make_unique<FunctionTrial>(problem_of(id), function);
  };
  Catalog entries = {{.operation = Operation::user, .path = "cpu_user", .make = make}};
  add_kernel_paths(entries, kernel, problem_of);
  return entries;
}

}  // namespace breakeven::user
