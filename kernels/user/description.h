// A user's kernel and how to call it: all that `breakeven` hands to the bench that times it.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include "kernels/user/element.h"

namespace breakeven::user {

enum class Role {
  value,
  input,
  once,    ///< an input that is uploaded before timing
  output,  ///< only written
  both,
  local,  ///< the function gets scratch memory in its place
};

struct Parameter {
  std::string name;
  /// As the kernel spells it, which may be a typedef's name.
  std::string type_name;
  ElementType type;
  Role role = Role::value;
  /// An array's length, or an integer's value. Empty for a value that is in `bytes`.
  std::string expression;
  /// A value; or elements that are cut or repeated to fill an array, which is otherwise random.
  std::string bytes;
  /// The device's limit for an array in constant or local memory, and otherwise 0.
  std::int64_t most_bytes = 0;

  [[nodiscard]] bool is_array() const { return role != Role::value; }
  [[nodiscard]] bool is_written() const { return role == Role::output || role == Role::both; }
};

/// An OpenCL source file.
struct Source {
  std::string file;
  std::string text;
  /// For the OpenCL compiler.
  std::string options;

  /// Throws InputError where it cannot be read, or is no text.
  static Source read(const std::string& file, const std::string& options);
};

struct Description {
  Source source;
  std::string name;
  std::vector<Parameter> parameters;
  /// An expression for each dimension. Without `local`, the driver chooses.
  std::vector<std::string> global;
  std::vector<std::string> local;
  /// Below 0 is each type's default.
  double tolerance = -1;
  /// The shared library that exports `entry_symbol`.
  std::string library;

  /// For another process of the same build.
  [[nodiscard]] std::string packed() const;
  static Description unpacked(std::istream&& stream);
};

/// It calls the user's function. An argument is an array's start, or the address of a value.
using Entry = void(void* const* arguments);
inline constexpr const char* entry_symbol = "breakeven_call";

/// The description's expressions, worked out for one size.
struct Sizes {
  /// Throws InputError, naming the flag, for a length below 1 or a value that its type cannot hold.
  Sizes(const Description& kernel, std::int64_t n);

  /// By parameter: an array's bytes, and a value's.
  std::vector<std::int64_t> bytes;
  std::vector<std::string> values;
  /// `global` is rounded up to whole groups.
  std::vector<std::size_t> global;
  std::vector<std::size_t> local;

  [[nodiscard]] std::int64_t total_bytes() const;
};

}  // namespace breakeven::user
