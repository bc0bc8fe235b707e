// A user's kernel and how to call it: all that `breakeven` hands to the bench that times it.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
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
  local,   ///< a function that has it gets scratch memory in its place
  device,  ///< the function lacks it, so it is filled before timing and stays on the device
};

struct Parameter {
  std::string name;
  /// As the kernel spells it, which may be a typedef's name.
  std::string type_name;
  ElementType type;
  Role role = Role::value;
  /// An array's length; or a value, as one for all of its lanes or one for each.
  std::vector<std::string> expressions;
  /// Elements that are cut or repeated to fill an array, which is otherwise random.
  std::string bytes;
  /// The device's limit for an array in constant or local memory, and otherwise 0.
  std::int64_t most_bytes = 0;
  /// An output of partial sums. The host adds them into the first, which alone is compared.
  bool summed = false;

  [[nodiscard]] bool is_array() const { return role != Role::value; }
  [[nodiscard]] bool is_whole_number() const {
    return !is_array() && !type.is_real() && type.lanes == 1;
  }
  [[nodiscard]] bool has_buffer() const { return is_array() && role != Role::local; }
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

/// One of the kernels, in a step.
struct Launch {
  std::string kernel;
  /// Places in the description's parameters.
  std::vector<std::size_t> arguments;
  /// An expression for each dimension. Without `local`, the driver chooses.
  std::vector<std::string> global;
  std::vector<std::string> local;
};

struct Description {
  Source source;
  /// The CPU function's.
  std::string name;
  /// Of all kernels, each name once.
  std::vector<Parameter> parameters;
  std::vector<Launch> launches;
  /// The function's arguments, as places in `parameters`.
  std::vector<std::size_t> arguments;
  /// How often the launches run between an upload and a download, and the function is called.
  std::int64_t steps = 1;
  /// Below 0 is each type's default.
  double tolerance = -1;
  /// Shared libraries that export `entry_symbol`. The second is empty where it did not build.
  std::string library;
  std::string fast_math_library;

  /// For another process of the same build.
  [[nodiscard]] std::string packed() const;
  static Description unpacked(std::istream&& stream);
};

inline constexpr const char* function_path = "cpu_user";
inline constexpr const char* fast_math_path = "cpu_user_fast_math";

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
  /// By launch. `global` is rounded up to whole groups.
  struct Grid {
    std::vector<std::size_t> global;
    std::vector<std::size_t> local;
  };
  std::vector<Grid> grids;

  [[nodiscard]] std::int64_t total_bytes() const;
};

using Variables = std::map<std::string, std::int64_t, std::less<>>;

/// Knows + - * / % as C does, brackets, the variables, and numbers that may end in K, M or G for a
/// power of 1024. Throws InputError, also for an overflow and a division by zero.
std::int64_t evaluate(std::string_view expression, const Variables& variables = {});

/// The same in real numbers, such as 0.5f and 1e-5, so that 1/n is not 0.
double evaluate_real(std::string_view expression, const Variables& variables);

}  // namespace breakeven::user
