#include "support/files.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "tests/input/refusal.h"
#include "tests/support/program.h"

namespace breakeven::test {
namespace {

namespace fs = std::filesystem;

TEST(AtomicWrite, ReplacesTheTargetOfALinkAndKeepsItsPermissions) {
  const ScratchFolder folder;
  const std::string file = folder.write("profile.json", "old");
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(file, folder / "link");
  write_file_atomically(folder / "link", "new");
  EXPECT_EQ(contents(file), "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(AtomicWrite, AWriteThatFailsHalfwayLeavesOnlyTheOldFile) {
  const ScratchFolder folder;
  const std::string file = folder.write("results.json", "old");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{100, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THROW(write_file_atomically(file, std::string(1000, 'x')), std::runtime_error);
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(contents(file), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(AtomicWrite, AMissingFolderIsBadInput) {
  const ScratchFolder folder;
  EXPECT_THAT(refusal([&] { write_file_atomically(folder / "no/file", ""); }),
              testing::HasSubstr("no/file"));
}

TEST(Printable, KeepsTextAndReplacesTheRest) {
  EXPECT_EQ(printable("Radeon™ 層 🎧"), "Radeon™ 層 🎧");
  EXPECT_EQ(printable("a\nb\x1B[0m\u0085"), "a b [0m ");
  EXPECT_EQ(printable("caf\xE9"), "caf\uFFFD");
  EXPECT_EQ(printable("\xC0\xAF"), "\uFFFD\uFFFD");            // overlong
  EXPECT_EQ(printable("\xED\xA0\x80"), "\uFFFD\uFFFD\uFFFD");  // a surrogate
}

}  // namespace
}  // namespace breakeven::test
