#include "tests/faults/driver/settings.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <sstream>

namespace breakeven::test {
namespace {

[[noreturn]] void give_up(const std::string& why) {
  std::fprintf(stderr, "BREAKEVEN_FAULTS: %s\n", why.c_str());
  std::abort();
}

Ledger* map_ledger(const std::string& file) {
  static Ledger unshared{};
  if (file.empty()) return &unshared;
  const int descriptor = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor < 0 || ftruncate(descriptor, sizeof(Ledger)) != 0) give_up("cannot open " + file);
  void* memory = mmap(nullptr, sizeof(Ledger), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  close(descriptor);
  if (memory == MAP_FAILED) give_up("cannot map " + file);
  return static_cast<Ledger*>(memory);
}

Settings read_settings() {
  std::map<std::string, std::string> words;
  const char* variable = std::getenv("BREAKEVEN_FAULTS");
  std::istringstream line(variable != nullptr ? variable : "");
  for (std::string word; line >> word;) {
    const std::size_t equals = word.find('=');
    words[word.substr(0, equals)] = equals == std::string::npos ? "1" : word.substr(equals + 1);
  }
  const auto text = [&](const char* key) {
    const auto word = words.extract(key);
    return word ? word.mapped() : "";
  };
  const auto number = [&](const char* key) { return std::strtoll(text(key).c_str(), nullptr, 10); };
  const auto flag = [&](const char* key) { return number(key) != 0; };
  Settings read{.call = text("call"),
                .kernel = text("kernel"),
                .at = number("at"),
                .from = number("from"),
                .error = number("error"),
                .leak = number("leak"),
                .max_allocation = number("max_allocation"),
                .first_type = number("first_type"),
                .hang = flag("hang"),
                .crash = flag("crash"),
                .ignore = flag("ignore"),
                .broken_compiler = flag("broken_compiler"),
                .no_log = flag("no_log"),
                .empty_platform = flag("empty_platform"),
                .no_device = flag("no_device"),
                .opencl_1_2 = flag("opencl_1_2"),
                .no_svm = flag("no_svm"),
                .nv_buffers = flag("nv_buffers"),
                .only_pocl = flag("only_pocl"),
                .built_in = flag("built_in"),
                .arc = flag("arc"),
                .ledger = map_ledger(text("ledger"))};
  if (!words.empty()) give_up("unknown word " + words.begin()->first);
  return read;
}

}  // namespace

const Settings& settings() {
  // Never destroyed, since a program may release its context after this library's destructors.
  static const Settings* const all = new Settings(read_settings());
  return *all;
}

}  // namespace breakeven::test
