// What `breakeven fit` learned of one machine.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "breakeven/results.h"

namespace breakeven {

struct ProfileData;

/// Immutable, cheap to copy, and safe to share between threads.
class Profile {
 public:
  /// Both throw InputError for a file that is damaged, past a limit or from a newer format.
  static Profile load(const std::filesystem::path& file);
  /// `source` names the bytes in messages.
  static Profile parse(std::string_view bytes, const std::string& source = "profile");

  [[nodiscard]] const Machine& machine() const;
  /// "gpu", "cpu", "accelerator", "none", or "unknown", which counts as a GPU.
  [[nodiscard]] std::string_view device_type() const;

  // For breakeven's own code: ProfileData is not public.
  explicit Profile(std::shared_ptr<const ProfileData> data) : data_(std::move(data)) {}
  [[nodiscard]] const ProfileData& data() const { return *data_; }

 private:
  std::shared_ptr<const ProfileData> data_;
};

}  // namespace breakeven
