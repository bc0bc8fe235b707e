#include "tests/support/program.h"

#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace breakeven::test {
namespace {

// The Khronos loader cuts this variable at its first colon when it reads it.
const std::string drivers_at_start = [] {
  const char* files = std::getenv("OCL_ICD_FILENAMES");
  return files != nullptr ? files : "";
}();

std::string shell_word(const std::string& text) {
  std::string word = " '";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

}  // namespace

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "breakeven-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::write(const std::string& name, const std::string& content) const {
  std::filesystem::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << content;
  return path_ / name;
}

Outcome run_program(const std::vector<std::string>& command,
                    const std::vector<std::string>& environment) {
  const ScratchFolder streams;
  std::string line = "timeout -k 5 600 env";
  if (!drivers_at_start.empty()) line += shell_word("OCL_ICD_FILENAMES=" + drivers_at_start);
  for (const std::string& setting : environment) line += shell_word(setting);
  for (const std::string& word : command) line += shell_word(word);
  line += " </dev/null >" + shell_word(streams / "out") + " 2>" + shell_word(streams / "err");
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          contents(streams / "out"), contents(streams / "err")};
}

std::string built(const std::string& program) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / program;
}

std::string source_file(const std::string& relative) {
  const char* root = std::getenv("BREAKEVEN_SOURCE_DIR");  // Set by ctest.
  return std::filesystem::absolute(root != nullptr ? root : ".") / relative;
}

std::string contents(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace breakeven::test
