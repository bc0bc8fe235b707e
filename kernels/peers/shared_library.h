// A peer's library, loaded on first use, so that its absence never stops a program from starting.
#pragma once

#include <dlfcn.h>
#include <sched.h>

#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>

namespace breakeven {

/// It is never unloaded: such libraries keep threads and exit handlers.
class SharedLibrary {
 public:
  /// Loads the first of these files that can be loaded.
  explicit SharedLibrary(std::initializer_list<std::string> files) {
    // Under OMP_PROC_BIND or OMP_PLACES, OpenMP pins the thread that loads it. Our threads and the
    // driver's would then all get that one core.
    cpu_set_t cores;
    const bool knows_cores = sched_getaffinity(0, sizeof cores, &cores) == 0;
    for (const std::string& file : files) {
      if (handle_ == nullptr) handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    }
    if (knows_cores) sched_setaffinity(0, sizeof cores, &cores);
    if (handle_ == nullptr) missing_ = *files.begin() + " cannot be loaded";
  }

  /// Null, with `missing` set, where the library or the function is absent.
  template <typename Function>
  Function* function(const char* name) {
    void* address = handle_ != nullptr ? dlsym(handle_, name) : nullptr;
    if (address == nullptr && missing_.empty()) missing_ = std::string(name) + " is missing";
    return reinterpret_cast<Function*>(address);
  }

  /// For a function that every such library has. Throws where it is absent all the same.
  template <typename Function>
  Function* required(const char* name) const {
    if (void* address = dlsym(handle_, name)) return reinterpret_cast<Function*>(address);
    throw std::runtime_error(std::string(name) + " is missing");
  }

  /// What was asked for and not found; empty where all is there.
  [[nodiscard]] const std::string& missing() const { return missing_; }

 private:
  void* handle_ = nullptr;
  std::string missing_;
};

/// Sets an environment variable for as long as it lives. Peers read their settings there.
class TemporaryVariable {
 public:
  TemporaryVariable(const char* name, const char* value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    setenv(name, value, 1);
  }
  TemporaryVariable(const TemporaryVariable&) = delete;
  TemporaryVariable& operator=(const TemporaryVariable&) = delete;
  ~TemporaryVariable() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

/// The process's one set of a library's functions, which its first use loads.
template <typename Functions>
const Functions& loaded() {
  static const Functions functions;
  return functions;
}

}  // namespace breakeven

/// A library's function, with the type that its header declares.
#define BREAKEVEN_FUNCTION(library, name) (library).function<decltype(::name)>(#name)
