// profile.json, in both directions. docs/model.md describes the format.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <span>

#include "breakeven/error.h"
#include "cases/files.h"
#include "model/fit.h"
#include "model/input/readers.h"
#include "model/profile_data.h"

namespace breakeven {
namespace {

constexpr int profile_format = 1;

constexpr std::array<std::pair<const char*, std::string Machine::*>, 6> profile_machine_fields = {{
    {"cpu", &Machine::cpu},
    {"instruction_set", &Machine::instruction_set},
    {"device", &Machine::device},
    {"device_type", &Machine::device_type},
    {"driver", &Machine::driver},
    {"breakeven_version", &Machine::breakeven_version},
}};

std::string profile_string(const std::string& text) {
  return nlohmann::json(printable(text)).dump();
}

std::string profile_texts(const std::map<std::string, std::string>& texts) {
  std::vector<std::string> items;
  items.reserve(texts.size());
  for (const auto& [key, text] : texts) {
    items.push_back(profile_string(key) + ": " + profile_string(text));
  }
  return fmt::format("{{{}}}", fmt::join(items, ", "));
}

std::string shape_numbers(const Shape& shape) {
  const double third = shape.is_sparse() ? shape.density() : shape.stride();
  return fmt::format("{},{},{},{}", shape.rows(), shape.cols(), third, shape.batch());
}

// It would be written as -0, which reads back as the integer 0.
template <typename Number>
Number without_negative_zero(Number value) {
  return value == 0 ? 0 : value;
}

std::string timing_numbers(const Timing& timing) {
  return fmt::format("{},{},{},{},{},{}", timing.time_us, timing.low_us, timing.high_us,
                     timing.p50_us, timing.p99_us, timing.host_cpu_us);
}

std::string fitted_members(const Curve& curve, const Anchors& anchors) {
  std::vector<std::string> law;
  for (int term = 0; term < breakeven_terms; ++term) {
    if (curve.law.at(term) > 0) {
      law.push_back(fmt::format(R"("{}": {})", term_name(term), curve.law.at(term)));
    }
  }
  const std::size_t count = anchors.shapes().size();
  return fmt::format(R"(
   "law": {{{}}},
   "pulls": [{}],
   "spreads": [{}],)",
                     fmt::join(law, ", "), fmt::join(std::span(curve.pulls).first(count), ","),
                     fmt::join(std::span(curve.spreads).first(count), ","));
}

std::string curve_json(const ProfileData& data, const Curve& curve,
                       const std::vector<std::string>& measured) {
  const CurveKey& key = curve.key;
  return fmt::format(
      R"({{"path": "{}", "sparse": {}, "in_place": {}, "each_call": {},{}
   "measured": [
    {}]}})",
      key.path, key.sparse, key.io == Io::in_place, key.weights == Weights::each_call,
      curve.fitted ? fitted_members(curve, data.anchors.at(key.sparse ? 1 : 0)) : "",
      fmt::join(measured, ",\n    "));
}

// Reads the parts of a parsed file. Whatever is wrong throws InputError, naming the part.
class ProfileReader {
 public:
  using Json = nlohmann::json;

  explicit ProfileReader(ProfileData& data) : data_(data) {}

  void read(const Json& root) {
    const Json& machine = member(root, "machine", Json::value_t::object);
    for (const auto& [key, field] : profile_machine_fields) {
      if (!machine.contains(key) || machine.at(key).is_null()) continue;
      data_.machine.*field = text(machine.at(key), key);
    }
    data_.unsupported = texts(root, "unsupported");
    data_.notes = texts(root, "notes");
    for (const auto& item : member(root, "other_cases", Json::value_t::object).items()) {
      const std::optional<Case> id = parse_case_name(item.key());
      if (!id) throw InputError(fmt::format("'{:.200}' is not the name of a case", item.key()));
      data_.cases[*id] = timing(item.value(), 0, item.key());
    }
    const Json& curves = member(root, "curves", Json::value_t::array);
    for (const Json& curve : curves) read_measured(curve);
    data_.index();
    if (data_.curves.empty()) throw InputError("it holds no matrix-vector case");
    data_.anchors = {anchors(root, false), anchors(root, true)};
    for (const Json& curve : curves) {
      if (curve.contains("law")) read_fit(curve);
    }
  }

 private:
  static const Json& member(const Json& parent, const char* key, Json::value_t type) {
    if (!parent.is_object() || !parent.contains(key) || parent.at(key).type() != type) {
      throw InputError(fmt::format("'{}' is missing or of the wrong type", key));
    }
    return parent.at(key);
  }

  static bool flag(const Json& parent, const char* key) {
    return member(parent, key, Json::value_t::boolean).get<bool>();
  }

  static std::string text(const Json& value, std::string_view what) {
    if (!value.is_string()) throw InputError(fmt::format("'{:.200}' is not text", what));
    return printable(value.get_ref<const std::string&>());
  }

  static std::map<std::string, std::string> texts(const Json& root, const char* key) {
    std::map<std::string, std::string> found;
    for (const auto& item : member(root, key, Json::value_t::object).items()) {
      found[printable(item.key())] = text(item.value(), item.key());
    }
    return found;
  }

  static double number(const Json& value, double low, double high, std::string_view what) {
    if (value.is_number() && value.get<double>() >= low && value.get<double>() <= high) {
      return without_negative_zero(value.get<double>());
    }
    throw InputError(
        fmt::format("'{:.200}' holds something that is no number from {} to {}", what, low, high));
  }

  static void require_numbers(const Json& list, std::size_t count, std::string_view what) {
    if (list.is_array() && list.size() >= count) return;
    throw InputError(fmt::format("'{:.200}' has an entry without its {} numbers", what, count));
  }

  static Timing timing(const Json& list, std::size_t first, std::string_view what) {
    require_numbers(list, first + 6, what);
    const auto within = [&](std::size_t i, double low, double high) {
      return number(list[first + i], low, high, what);
    };
    const double time_us = within(0, min_time_us, max_time_us);
    return {time_us,
            within(1, 0, time_us),
            within(2, time_us, 2 * max_time_us),
            within(3, 0, max_time_us),
            within(4, 0, max_time_us),
            within(5, 0, max_time_us)};
  }

  static Shape shape(const Json& list, bool sparse, std::string_view what) {
    require_numbers(list, 4, what);
    const auto size = [&](std::size_t i) {
      return static_cast<std::int64_t>(number(list[i], 1, Shape::max_dimension, what));
    };
    const Shape matrix = sparse ? Shape::sparse(size(0), size(1), number(list[2], 0, 1, what))
                                : Shape::dense(size(0), size(1), size(2));
    return matrix.with_batch(size(3));
  }

  static CurveKey key_of(const Json& curve) {
    CurveKey key{member(curve, "path", Json::value_t::string).get<std::string>(),
                 flag(curve, "sparse"), flag(curve, "in_place") ? Io::in_place : Io::staged,
                 flag(curve, "each_call") ? Weights::each_call : Weights::once};
    const Case launch{.operation = Operation::launch, .path = key.path};
    if (key.path.size() > max_path_length || parse_case_name(case_name(launch)) != launch) {
      throw InputError(fmt::format("'{:.200}' is not the name of a path", key.path));
    }
    return key;
  }

  void read_measured(const Json& curve) {
    const CurveKey key = key_of(curve);
    for (const Json& item : member(curve, "measured", Json::value_t::array)) {
      const Case id =
          matvec_case(key.path, shape(item, key.sparse, "measured"), key.weights, key.io);
      data_.cases[id] = timing(item, 4, "measured");
    }
  }

  static Anchors anchors(const Json& root, bool sparse) {
    const char* key = sparse ? "sparse_anchors" : "dense_anchors";
    const Json& list = member(root, key, Json::value_t::array);
    if (list.size() > breakeven_max_anchors) {
      throw InputError(
          fmt::format("'{}' is over the limit of {} shapes", key, int{breakeven_max_anchors}));
    }
    std::vector<Shape> shapes;
    for (const Json& item : list) shapes.push_back(shape(item, sparse, key));
    return Anchors(shapes);
  }

  static std::vector<float> per_anchor(const Json& curve, const char* key, const Anchors& anchors,
                                       double low, double high) {
    const Json& list = member(curve, key, Json::value_t::array);
    if (list.empty() || list.size() != anchors.shapes().size()) {
      throw InputError(fmt::format("'{}' does not have one number for each anchor", key));
    }
    std::vector<float> values;
    for (const Json& item : list)
      values.push_back(without_negative_zero(static_cast<float>(number(item, low, high, key))));
    values.resize(anchors.count());
    return values;
  }

  void read_fit(const Json& item) {
    const CurveKey key = key_of(item);
    Curve* curve = data_.find(key);
    if (curve == nullptr)
      throw InputError(fmt::format("a curve of '{:.200}' has no case", key.path));
    const Json& law = member(item, "law", Json::value_t::object);
    std::size_t known = 0;
    for (int term = 0; term < breakeven_terms; ++term) {
      const std::string name = term_name(term);
      if (!law.contains(name)) continue;
      curve->law.at(term) = static_cast<float>(number(law.at(name), 0, max_time_us, name));
      ++known;
    }
    if (known != law.size()) throw InputError("a law has an unknown term");
    const Anchors& places = data_.anchors.at(key.sparse ? 1 : 0);
    curve->pulls = per_anchor(item, "pulls", places, -1e9, 1e9);
    curve->spreads = per_anchor(item, "spreads", places, 0, 8);
    curve->fitted = true;
  }

  ProfileData& data_;
};

void require_known_format(const nlohmann::json& root, const std::string& source) {
  if (!root.is_object() || !root.contains("format_version")) {
    const bool results = root.is_object() && root.contains("benchmarks");
    throw InputError(fmt::format("{} is not a profile: {}; 'breakeven fit' makes one from results",
                                 source,
                                 results ? "it holds results" : "it has no format_version"));
  }
  const nlohmann::json& version = root.at("format_version");
  if (version.is_number() && version.get<double>() > profile_format) {
    throw InputError(fmt::format(
        "{} has format_version {}, which is newer than the {} that breakeven {} reads; update "
        "breakeven, or fit the results again",
        source, version.dump(), profile_format, BREAKEVEN_VERSION));
  }
  if (version != profile_format) {
    throw InputError(fmt::format("{} is damaged: its format_version is no version", source));
  }
}

}  // namespace

Profile Profile::parse(std::string_view bytes, const std::string& source) {
  const nlohmann::json root = parse_json(bytes, source);
  require_known_format(root, source);
  auto data = std::make_shared<ProfileData>();
  try {
    ProfileReader(*data).read(root);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} is damaged: {}; make it again with 'breakeven fit'", source,
                                 printable(error.what())));
  }
  return Profile(std::move(data));
}

Profile Profile::load(const std::filesystem::path& file) {
  return parse(read_file(file), printable(file.string()));
}

// Written as text, for a case to a line, and floats in their own shortest form.
std::string profile_json(const Profile& profile) {
  const ProfileData& data = profile.data();
  std::map<std::string, std::string> machine;
  for (const auto& [key, field] : profile_machine_fields) machine[key] = data.machine.*field;
  std::array<std::vector<std::string>, 2> anchors;
  for (std::size_t sparse = 0; sparse < anchors.size(); ++sparse) {
    for (const Shape& shape : data.anchors.at(sparse).shapes()) {
      anchors.at(sparse).push_back(fmt::format("[{}]", shape_numbers(shape)));
    }
  }
  std::map<CurveKey, std::vector<std::string>> measured;
  std::vector<std::string> cases;
  for (const auto& [id, timing] : data.cases) {
    if (is_hot_product(id)) {
      measured[CurveKey::of(id)].push_back(
          fmt::format("[{},{}]", shape_numbers(*id.shape), timing_numbers(timing)));
    } else {
      cases.push_back(fmt::format(R"("{}": [{}])", case_name(id), timing_numbers(timing)));
    }
  }
  std::vector<std::string> curves;
  curves.reserve(data.curves.size());
  for (const Curve& curve : data.curves)
    curves.push_back(curve_json(data, curve, measured.at(curve.key)));
  return fmt::format(
      R"({{"format_version": {},
 "machine": {},
 "unsupported": {},
 "notes": {},
 "dense_anchors": [{}],
 "sparse_anchors": [{}],
 "curves": [
  {}],
 "other_cases": {{
  {}}}}}
)",
      profile_format, profile_texts(machine), profile_texts(data.unsupported),
      profile_texts(data.notes), fmt::join(anchors[0], ","), fmt::join(anchors[1], ","),
      fmt::join(curves, ",\n  "), fmt::join(cases, ",\n  "));
}

void save_profile(const Profile& profile, const std::filesystem::path& file) {
  write_file_atomically(file, profile_json(profile));
}

}  // namespace breakeven
