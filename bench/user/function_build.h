// Building a user's C or C++ function with their own compiler.
#pragma once

#include <filesystem>

#include "kernels/user/description.h"

namespace breakeven {

/// Words between spaces, where quotes keep spaces in. Nothing else of a shell applies. Throws
/// InputError for a quote that is not closed.
std::vector<std::string> split_words(std::string_view text);

bool is_in_name(char c);

/// Those of the last definition of `function` in preprocessed source, where the user's own text
/// follows its headers. An unnamed one gets the end of its type. Empty where there is none.
std::vector<std::string> parameter_names(std::string_view source, const std::string& function);

struct FunctionSource {
  /// Throws InputError for a file that is not C or C++, or cannot be read.
  FunctionSource(const std::string& file, const std::string& cflags);

  /// Empty where the file does not define the function. `folder` is for temporary files.
  [[nodiscard]] std::vector<std::string> parameters_of(const std::string& function,
                                                       const std::filesystem::path& folder) const;

  /// Makes the kernel's libraries in `folder`, with the entry that calls the function. Returns the
  /// compiler's version and flags. Throws InputError, after the compiler's messages.
  std::string build(user::Description& kernel, const std::filesystem::path& folder) const;

  bool is_cpp;
  user::Source source;
  std::vector<std::string> compiler;
  std::vector<std::string> flags;
};

}  // namespace breakeven
