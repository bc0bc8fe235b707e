// Which memory modes share main memory.
#include <gmock/gmock.h>

#include "model/advise/sharing.h"
#include "model/fit/fit.h"
#include "tests/model/machines.h"

namespace breakeven::test {
namespace {

TEST(Sharing, ModesAreJudgedBesideACopy) {
  Results results = plain_results();
  results.unsupported["cl_svm_fine"] = "no fine-grained SVM";
  const auto probe = [&](const char* path, std::int64_t bytes, double large_us) {
    put_case(results, {.operation = Operation::sharing, .path = path, .bytes = 4096}, 20);
    put_case(results, {.operation = Operation::sharing, .path = path, .bytes = bytes}, large_us);
  };
  probe("cl_copy", 1 << 16, 30);
  probe("cl_copy", 1 << 26, 12000);
  probe("cl_host_ptr", 1 << 26, 28);
  probe("cl_alloc_host", 1 << 26, 2500);  // a driver's own pinned copy
  probe("cl_svm_coarse", 1 << 26, 700);   // flushes caches
  probe("cl_host_mem", 1 << 16, 20);      // too small to tell
  std::map<std::string, Sharing> answers;
  for (const SharingEvidence& mode : memory_sharing(fit_profile(results))) {
    answers[mode.path] = mode.answer;
  }
  const std::map<std::string, Sharing> expected = {
      {"cl_copy", Sharing::copied},           {"cl_host_ptr", Sharing::shared},
      {"cl_alloc_host", Sharing::copied},     {"cl_svm_coarse", Sharing::inconclusive},
      {"cl_host_mem", Sharing::inconclusive}, {"cl_svm_fine", Sharing::unsupported}};
  EXPECT_EQ(answers, expected);
}

}  // namespace
}  // namespace breakeven::test
