// Property tests are seeded, so that a failure repeats. RC_PARAMS overrides it.
#include <cstdlib>

namespace breakeven::test {

extern "C" const int breakeven_seeded = setenv("RC_PARAMS", "seed=20240229", 0);

}  // namespace breakeven::test
