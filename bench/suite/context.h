// What a run says about the machine, and about what cannot run on it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "breakeven/case.h"

namespace breakeven {

/// breakeven's own keys in the context of a results file.
using ContextKeys = std::map<std::string, std::string>;

/// Adds what a reader needs beside the case's name: a network's layers. Returns whether that is
/// new.
bool describe_case(ContextKeys& context, const Case& id);

/// Says on standard error why there is no device or no GPU, and which paths cannot run.
void print_skip_reasons(const ContextKeys& context);

/// The cases that available paths cannot run, such as those past a device's allocation limit.
class Refusals {
 public:
  void add(const Case& id, const std::string& reason);
  /// One for each path: its first case with the reason, and how many more it refused.
  [[nodiscard]] std::vector<std::string> sentences() const;
  /// To standard error.
  void print() const;

 private:
  struct OfPath {
    std::string first;
    std::set<Case> cases;
  };
  std::map<std::string, OfPath> by_path_;
};

}  // namespace breakeven
