// A child process that times one step at a time. bench/timing/serve.cpp is the other side in bench.
#pragma once

#include <cmath>

#include "bench/suite/selection.h"
#include "bench/supervise/results_log.h"
#include "support/process/child.h"

namespace breakeven {

/// How long a step may go without an answer.
struct Patience {
  /// While the child uses no processor time: it waits for something that does not come.
  double idle_seconds = HUGE_VAL;
  /// While it computes, as a driver does when it compiles, and also when it spins.
  double busy_seconds = HUGE_VAL;
  /// A step that has not had this long when it is called off is not blamed for it.
  double blame_seconds = 0;
  /// Asked ten times a second; true calls the step off.
  std::function<bool()> call_off;
};

struct Reply {
  enum class Kind {
    done,
    refused,     ///< unsupported, or bad input
    failed,      ///< a wrong answer or a device error; the child lives
    died,        ///< it crashed or hung
    called_off,  ///< by `Patience::call_off`
  };
  Kind kind = Kind::done;
  std::string reason;

  // What any reply adds to the results' context.
  ContextKeys context;
  // Of the greeting. The paths have no factories.
  std::string library_context;
  Catalog paths;
  // Of `prepare`: one call, and making the data and reference that a shape's cases share.
  double call_seconds = 0;
  double problem_seconds = 0;
  // Of `repeat`.
  Repetition repetition;
};

/// The bench that stands beside this program, with its flags. Throws where there is none.
std::vector<std::string> bench_command(const std::string& device, bool persistent,
                                       const std::string& user_kernel);

/// After a step that died or was called off, it is of no further use.
class Worker {
 public:
  /// Runs `command`, with the channel's descriptor in a last word `--supervisor=N`.
  explicit Worker(std::vector<std::string> command);

  /// The first reply is a greeting, which comes without a request once the device is open.
  Reply await(const Patience& patience, const std::string& request = "");
  /// Sets a case up and checks its answer.
  Reply prepare(const Case& id, const Patience& patience);
  Reply repeat(const Case& id, double seconds, std::int64_t least_calls, const Patience& patience);
  /// Frees every prepared case.
  Reply release(const Patience& patience) { return await(patience, R"({"do":"release"})"); }

 private:
  Child child_;
};

/// Sets each case up once, in one of `children` processes that run at the same time, so that the
/// driver's cache on disk has its kernels. A failure is left for the measuring to find and name.
/// `call_off` is asked ten times a second. Returns the number of cases that were set up.
int prebuild(const Cases& cases, const std::string& device, bool persistent, int children,
             const std::function<bool()>& call_off);

}  // namespace breakeven
