#include "bench/user/function_build.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <sstream>

#include "support/files.h"
#include "support/input/text.h"
#include "support/lists.h"
#include "support/process/forked.h"
#include "support/require.h"

namespace breakeven {
namespace {

using user::Description;
using user::Parameter;

constexpr double compiler_hang_seconds = 120;
// With one of these the user has chosen, and there is no second build.
constexpr std::array chosen_arithmetic = {"-ffast-math", "-fno-fast-math", "-Ofast"};

bool is_cpp_file(const std::string& file) {
  const std::string extension = std::filesystem::path(file).extension();
  if (is_among(extension, {".c", ".h"})) return false;
  if (is_among(extension, {".cpp", ".cc", ".cxx", ".c++", ".C", ".hpp"})) return true;
  throw InputError(fmt::format(
      "{}: the CPU function's file must end in .c or .cpp, and come after the kernel's", file));
}

// The compiler checks an array of floats or doubles against the function's type. It could not for
// the others: C has several names for each size of integer, and none for a vector.
bool is_checked_array(const Parameter& parameter) {
  return parameter.type.is_real() && parameter.type.lanes == 1 && parameter.type.lane_bytes > 2;
}

std::string c_type(const Parameter& parameter) {
  return parameter.type.lanes > 1 ? parameter.type_name : parameter.type.c_name();
}

// The place of the partial sums whose total the function returns, since it has no such parameter.
std::optional<std::size_t> returned_sum(const Description& kernel) {
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    if (!kernel.parameters[i].summed || std::ranges::count(kernel.arguments, i) > 0) continue;
    require(!found, "--sum: the function returns one total; give it a parameter for {}",
            kernel.parameters[i].name);
    found = i;
  }
  return found;
}

std::string prototype(const Description& kernel) {
  std::vector<std::string> parameters;
  for (const std::size_t i : kernel.arguments) {
    const Parameter& each = kernel.parameters[i];
    const bool is_const = each.role == user::Role::input || each.role == user::Role::once;
    parameters.push_back(fmt::format("{}{} {}{}", is_const ? "const " : "", c_type(each),
                                     each.is_array() ? "*" : "", each.name));
  }
  const auto sum = returned_sum(kernel);
  return fmt::format("{} {}({})", sum ? c_type(kernel.parameters[*sum]) : "void", kernel.name,
                     fmt::join(parameters, ", "));
}

// It follows the user's text in one file, so that the function may be static or overloaded.
std::string entry_source(const Description& kernel) {
  std::vector<std::string> arguments;
  for (const std::size_t i : kernel.arguments) {
    const Parameter& each = kernel.parameters[i];
    const std::string address = fmt::format("breakeven_arguments[{}]", i);
    arguments.push_back(!each.is_array()         ? fmt::format("*({}*){}", c_type(each), address)
                        : is_checked_array(each) ? fmt::format("({}*){}", c_type(each), address)
                                                 : fmt::format("BREAKEVEN_ANY({})", address));
  }
  const auto sum = returned_sum(kernel);
  const std::string result =
      sum ? fmt::format("*({}*)breakeven_arguments[{}] = ", c_type(kernel.parameters[*sum]), *sum)
          : "";
  return fmt::format(R"(
#include <stdint.h>
#ifdef __cplusplus
struct breakeven_any {{
  void* address;
  template <typename T> operator T*() const {{ return static_cast<T*>(address); }}
}};
#define BREAKEVEN_ANY(address) breakeven_any{{address}}
extern "C"
#else
#define BREAKEVEN_ANY(address) address
#pragma GCC diagnostic error "-Wimplicit-function-declaration"
#pragma GCC diagnostic error "-Wincompatible-pointer-types"
#pragma GCC diagnostic error "-Wint-conversion"
#endif
__attribute__((visibility("default"))) void {}(void* const* breakeven_arguments) {{
  {}{}({});
}}
)",
                     user::entry_symbol, result, kernel.name, fmt::join(arguments, ",\n    "));
}

std::string c_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : printable(text)) {
    if (c == '"' || c == '\\' || c == '?') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

void show_log(const std::string& log) {
  constexpr int most_lines = 30;
  std::istringstream lines(log);
  std::string line;
  for (int shown = 0; shown < most_lines && std::getline(lines, line); ++shown)
    fmt::print(stderr, "{}\n", printable(line));
}

// Empty unless `text` starts with a list of parameters and a body follows it.
std::vector<std::string> names_before_body(std::string_view text) {
  if (!text.starts_with('(')) return {};
  std::vector<std::string> names(1);
  int round_depth = 1;
  int other_depth = 0;
  std::size_t at = 1;
  for (; at < text.size() && round_depth > 0; ++at) {
    const char c = text[at];
    if (c == '(' || c == ')') round_depth += c == '(' ? 1 : -1;
    if (c == '[' || c == '<') ++other_depth;
    if (c == ']' || c == '>') --other_depth;
    if (other_depth != 0) continue;
    if (c == ',' && round_depth == 1) names.emplace_back();
    if (!is_in_name(c)) continue;
    if (!is_in_name(text[at - 1])) names.back().clear();
    names.back() += c;
  }
  const std::string_view rest = trimmed(text.substr(at));
  const bool has_body =
      rest.starts_with('{') || rest.starts_with("noexcept") || rest.starts_with("->");
  return has_body ? names : std::vector<std::string>();
}

struct Compiled {
  bool succeeded;
  std::string log;
};

Compiled run_compiler(const FunctionSource& function, std::vector<std::string> arguments,
                      const std::filesystem::path& folder) {
  arguments.insert(arguments.begin(), function.compiler.begin(), function.compiler.end());
  const std::filesystem::path log = folder / "compiler.log";
  const auto become_compiler = [&](const Parent& /*parent*/) -> int {
    setpgid(0, 0);  // So that the compiler's own children end with it.
    const int output = open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(output, stream);
    const std::string reason = exec_command(arguments);
    throw InputError(reason + "; install a compiler, or name it in " +
                     (function.is_cpp ? "CXX" : "CC"));
  };
  const ForkedOutcome outcome = run_forked(become_compiler, compiler_hang_seconds);
  if (!outcome.exit_status) {
    throw std::runtime_error(
        fmt::format("the compiler {} on {}", outcome.death, printable(function.source.file)));
  }
  return {*outcome.exit_status == 0, read_file(log)};
}

Compiled compile(const FunctionSource& function, const std::string& appended,
                 const std::filesystem::path& output,
                 const std::vector<std::string>& first_flags = {}) {
  const std::filesystem::path folder = output.parent_path();
  const std::filesystem::path joined =
      folder / (function.is_cpp ? "breakeven_call.cpp" : "breakeven_call.c");
  write_file_atomically(
      joined, fmt::format("#line 1 {}\n{}\n\n#line 1 \"breakeven's call\"\n{}",
                          c_string(function.source.file), function.source.text, appended));
  // Hidden symbols are called directly, as in a program, and not taken from a library of bench's.
  std::vector<std::string> arguments = {"-shared", "-fPIC", "-fvisibility=hidden",
                                        "-Wl,--no-undefined"};
  append(arguments, {"-iquote", std::filesystem::absolute(function.source.file).parent_path()});
  append(arguments, {joined, "-o", output});
  append(arguments, first_flags);
  append(arguments, function.flags);
  arguments.emplace_back("-lm");
  return run_compiler(function, arguments, folder);
}

// The log of the joined file would speak of code that the user never wrote.
[[noreturn]] void blame(const FunctionSource& function, const Description& kernel,
                        const std::string& log) {
  const std::string& file = function.source.file;
  if (const Compiled alone = compile(function, "", kernel.library); !alone.succeeded) {
    show_log(alone.log);
    throw InputError(fmt::format("{} does not compile with {} {}", file,
                                 fmt::join(function.compiler, " "),
                                 fmt::join(function.flags, " ")));
  }
  // Only a name that is free can be declared as a type.
  require(
      !compile(function, fmt::format("typedef int {};\n", kernel.name), kernel.library).succeeded,
      "{} has no function '{}'; it needs {}, or another's name with --function", file, kernel.name,
      prototype(kernel));
  show_log(log);
  throw InputError(fmt::format("{}: '{}' cannot be called or linked as {}", file, kernel.name,
                               prototype(kernel)));
}

}  // namespace

bool is_in_name(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

std::vector<std::string> parameter_names(std::string_view source, const std::string& function) {
  for (std::size_t at = source.size(); at > 0;) {
    at = source.rfind(function, at - 1);
    if (at == std::string_view::npos) break;
    if (at > 0 && is_in_name(source[at - 1])) continue;
    auto names = names_before_body(trimmed(source.substr(at + function.size())));
    if (!names.empty()) return names;
  }
  return {};
}

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (const char c : text) {
    const bool is_space = quote == 0 && (c == ' ' || c == '\t' || c == '\n');
    if (!is_space && !in_word) words.emplace_back();
    in_word = !is_space;
    if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (in_word) {
      words.back() += c;
    }
  }
  if (quote != 0) throw InputError(fmt::format("a quote in {} is not closed", excerpt(text)));
  return words;
}

FunctionSource::FunctionSource(const std::string& file, const std::string& cflags)
    : is_cpp(is_cpp_file(file)), source(user::Source::read(file, "")) {
  const char* chosen = std::getenv(is_cpp ? "CXX" : "CC");
  compiler = split_words(chosen != nullptr ? chosen : "");
  if (compiler.empty()) compiler = {is_cpp ? "c++" : "cc"};
  // The user's come last and so win, but "-fopenmp" alone does not turn the optimiser off.
  flags = split_words("-O3 -march=native " + cflags);
}

std::vector<std::string> FunctionSource::parameters_of(const std::string& function,
                                                       const std::filesystem::path& folder) const {
  // Other sources among the flags cannot share an output file, and do not hold the function.
  FunctionSource alone = *this;
  std::erase_if(alone.flags, [](const std::string& flag) {
    return is_among(std::filesystem::path(flag).extension().string(),
                    {".c", ".cpp", ".cc", ".cxx", ".S"});
  });
  const std::filesystem::path expanded = folder / "expanded";
  if (!compile(alone, "", expanded, {"-E", "-P"}).succeeded) return {};
  return parameter_names(read_file(expanded), function);
}

std::string FunctionSource::build(Description& kernel, const std::filesystem::path& folder) const {
  kernel.library = folder / "function.so";
  const Compiled whole = compile(*this, entry_source(kernel), kernel.library);
  if (!whole.succeeded) blame(*this, kernel, whole.log);
  const std::filesystem::path relaxed = folder / "fast_math.so";
  if (std::ranges::find_first_of(flags, chosen_arithmetic) == flags.end() &&
      compile(*this, entry_source(kernel), relaxed, {"-ffast-math"}).succeeded)
    kernel.fast_math_library = relaxed;
  const std::string version = run_compiler(*this, {"--version"}, folder).log;
  return printable(
      fmt::format("{} {}", version.substr(0, version.find('\n')), fmt::join(flags, " ")));
}

}  // namespace breakeven
