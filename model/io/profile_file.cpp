// profile.json, in both directions. docs/formats.md describes the format.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <span>

#include "breakeven/error.h"
#include "cases/workload.h"
#include "model/fit/fit.h"
#include "model/io/results.h"
#include "model/predict/profile_data.h"
#include "support/files.h"
#include "support/input/json.h"
#include "support/input/text.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

constexpr int newest_format = 3;

constexpr std::array<std::pair<const char*, std::string Machine::*>, 6> profile_machine_fields = {{
    {"cpu", &Machine::cpu},
    {"instruction_set", &Machine::instruction_set},
    {"device", &Machine::device},
    {"device_type", &Machine::device_type},
    {"driver", &Machine::driver},
    {"breakeven_version", &Machine::breakeven_version},
}};

using WrittenJson = nlohmann::ordered_json;

WrittenJson written_texts(const std::map<std::string, std::string>& texts) {
  WrittenJson object = WrittenJson::object();
  for (const auto& [key, text] : texts) object[printable(key)] = printable(text);
  return object;
}

WrittenJson written_shape(const Shape& shape) {
  return {shape.rows(), shape.cols(),
          shape.is_sparse() ? WrittenJson(shape.density()) : WrittenJson(shape.stride()),
          shape.batch()};
}

// `list` with the six times after it.
WrittenJson with_timing(WrittenJson list, const Timing& timing) {
  for (const double time_us : {timing.time_us, timing.low_us, timing.high_us, timing.p50_us,
                               timing.p99_us, timing.host_cpu_us}) {
    list.push_back(time_us);
  }
  return list;
}

std::string anchors_key(Family family) {
  const std::string key = family.sparse ? "sparse_anchors" : "dense_anchors";
  return family.format == &float32_format() ? key : fmt::format("{}_{}", family.format->name, key);
}

WrittenJson written_floats(std::span<const float> values) {
  WrittenJson list = WrittenJson::array();
  // Nine digits tell any two floats apart, and most of a network's need fewer.
  for (const float value : values) {
    const bool is_short = static_cast<float>(significant(value, 4)) == value;
    list.push_back(significant(value, is_short ? 4 : 9));
  }
  return list;
}

WrittenJson written_law(const Terms& law) {
  WrittenJson object = WrittenJson::object();
  for (int term = 0; term < breakeven_terms; ++term) {
    if (law.at(term) > 0) object[term_name(term)] = written_floats({&law.at(term), 1})[0];
  }
  return object;
}

WrittenJson written_curve(const ProfileData& data, const Curve& curve) {
  const CurveKey& key = curve.key;
  WrittenJson object = {{"path", key.path},
                        {"sparse", key.sparse},
                        {"in_place", key.io == Io::in_place},
                        {"each_call", key.weights == Weights::each_call}};
  if (key.format != &float32_format()) object["dtype"] = key.format->name;
  if (!curve.fitted) return object;
  const std::size_t anchors = data.anchors[key.family()].shapes().size();
  object["law"] = written_law(curve.law);
  object["pulls"] = written_floats({curve.pulls.data(), anchors});
  object["spreads"] = written_floats({curve.spreads.data(), anchors});
  return object;
}

struct FitList {
  const char* key;
  std::span<float> values;
  double low;
  double high;
};

std::array<FitList, 5> lists_of(NetworkFit& fit) {
  return {{{"trip", fit.trip, 0, max_time_us},
           {"spread", {&fit.spread, 1}, 0, 8},
           {"low", fit.low, 0, 64},
           {"high", fit.high, 0, 64},
           {"corrections", fit.corrections, -3, 3}}};
}

// JSON would keep its sign, and two profiles that answer alike would differ.
template <typename Number>
Number without_negative_zero(Number value) {
  return value == 0 ? 0 : value;
}

// Reads the parts of a parsed file. Whatever is wrong throws InputError, naming the part.
class ProfileReader {
 public:
  using Json = nlohmann::json;

  explicit ProfileReader(ProfileData& data) : data_(data) {}

  void read_cases(const Json& root) {
    const Json& machine = member(root, "machine", Json::value_t::object);
    for (const auto& [key, field] : profile_machine_fields) {
      if (!machine.contains(key) || machine.at(key).is_null()) continue;
      data_.machine.*field = text(machine.at(key), key);
    }
    for (const auto& [key, field] : machine_limits) {
      if (!machine.contains(key)) continue;
      data_.machine.*field = static_cast<std::int64_t>(number(machine.at(key), 0, 0x1p62, key));
    }
    std::map<std::string, NetworkId> networks;
    if (root.contains("workloads")) {
      for (const auto& [name, layers] : texts(root, "workloads")) {
        networks[name] = {name, std::make_shared<const Workload>(parse_steps(layers))};
      }
    }
    data_.unsupported = texts(root, "unsupported");
    data_.notes = texts(root, "notes");
    if (root.contains("traits")) data_.stored_traits = texts(root, "traits");
    for (const auto& item : member(root, "other_cases", Json::value_t::object).items()) {
      std::optional<Case> id = parse_case_name(item.key());
      if (!id) throw InputError(fmt::format("'{:.200}' is not the name of a case", item.key()));
      if (id->operation == Operation::network) {
        id->network = networks[id->network.name];
        if (!id->network.workload) {
          throw InputError(fmt::format("'workloads' lacks the layers of '{:.200}'", item.key()));
        }
      }
      data_.cases[*id] = timing(item.value(), 0, item.key());
    }
    const Json& curves = member(root, "curves", Json::value_t::array);
    for (const Json& curve : curves) read_measured(curve);
    data_.index();
    if (data_.curves.empty()) throw InputError("it holds no matrix-vector case");
  }

  void read_fits(const Json& root) {
    for (const Family family : Family::all()) data_.anchors[family] = anchors(root, family);
    for (const Json& curve : root.at("curves")) {
      if (curve.contains("law")) read_fit(curve);
    }
    add_far_slopes(data_);
    for (const Json& item : member(root, "networks", Json::value_t::array)) {
      const std::string path = text(member(item, "path", Json::value_t::string), "path");
      const std::string dtype = text(member(item, "dtype", Json::value_t::string), "dtype");
      NetworkFit& fit = data_.networks[{path, &weight_format(dtype)}];
      fit.law = law(item);
      for (const FitList& list : lists_of(fit)) floats(item, list);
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

  static Shape shape(const Json& list, Family family, std::string_view what) {
    require_numbers(list, 4, what);
    const auto size = [&](std::size_t i) {
      return static_cast<std::int64_t>(number(list[i], 1, Shape::max_dimension, what));
    };
    const Shape matrix = family.sparse
                             ? Shape::sparse(size(0), size(1), number(list[2], 0, 1, what))
                             : Shape::dense(size(0), size(1), size(2));
    return matrix.with_batch(size(3)).with_format(*family.format);
  }

  static CurveKey key_of(const Json& curve) {
    CurveKey key{member(curve, "path", Json::value_t::string).get<std::string>(),
                 flag(curve, "sparse"), flag(curve, "in_place") ? Io::in_place : Io::staged,
                 flag(curve, "each_call") ? Weights::each_call : Weights::once};
    if (curve.contains("dtype")) key.format = &weight_format(text(curve.at("dtype"), "dtype"));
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
          matvec_case(key.path, shape(item, key.family(), "measured"), key.weights, key.io);
      data_.cases[id] = timing(item, 4, "measured");
    }
  }

  static Anchors anchors(const Json& root, Family family) {
    const std::string key = anchors_key(family);
    if (family.format != &float32_format() && !root.contains(key)) return {};
    const Json& list = member(root, key.c_str(), Json::value_t::array);
    if (list.size() > breakeven_max_anchors) {
      throw InputError(
          fmt::format("'{}' is over the limit of {} shapes", key, int{breakeven_max_anchors}));
    }
    std::vector<Shape> shapes;
    for (const Json& item : list) shapes.push_back(shape(item, family, key));
    return Anchors(shapes);
  }

  static void floats(const Json& parent, const FitList& wanted) {
    const auto& [key, values, low, high] = wanted;
    const Json& list = member(parent, key, Json::value_t::array);
    if (list.empty() || list.size() != values.size())
      throw InputError(fmt::format("'{}' does not have one number for each support point", key));
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = without_negative_zero(static_cast<float>(number(list[i], low, high, key)));
  }

  static Terms law(const Json& item) {
    const Json& object = member(item, "law", Json::value_t::object);
    Terms terms{};
    std::size_t known = 0;
    for (int term = 0; term < breakeven_terms; ++term) {
      const std::string name = term_name(term);
      if (!object.contains(name)) continue;
      terms.at(term) = static_cast<float>(number(object.at(name), 0, max_time_us, name));
      ++known;
    }
    if (known != object.size()) throw InputError("a law has an unknown term");
    return terms;
  }

  void read_fit(const Json& item) {
    const CurveKey key = key_of(item);
    Curve* curve = data_.find(key);
    if (curve == nullptr)
      throw InputError(fmt::format("a curve of '{:.200}' has no case", key.path));
    curve->law = law(item);
    const Anchors& places = data_.anchors[key.family()];
    curve->pulls.assign(places.count(), 0);
    curve->spreads.assign(places.count(), 0);
    floats(item, {"pulls", {curve->pulls.data(), places.shapes().size()}, -1e9, 1e9});
    floats(item, {"spreads", {curve->spreads.data(), places.shapes().size()}, 0, 8});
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
  if (version.is_number() && version.get<double>() > newest_format) {
    throw InputError(fmt::format(
        "{} has format_version {}, which is newer than the {} that breakeven {} reads; update "
        "breakeven, or fit the results again",
        source, version.dump(), newest_format, BREAKEVEN_VERSION));
  }
  if (version != 1 && version != 2 && version != newest_format) {
    throw InputError(fmt::format("{} is damaged: its format_version is no version", source));
  }
}

}  // namespace

Profile Profile::parse(std::string_view bytes, const std::string& source) {
  const nlohmann::json root = parse_json(bytes, source);
  require_known_format(root, source);
  auto data = std::make_shared<ProfileData>();
  try {
    ProfileReader reader(*data);
    reader.read_cases(root);
    // Earlier formats have other cost models, but every time that those were fitted to.
    if (root.at("format_version") != newest_format) return refit_profile(data);
    reader.read_fits(root);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} is damaged: {}; make it again with 'breakeven fit'", source,
                                 printable(error.what())));
  }
  return Profile(std::move(data));
}

Profile Profile::load(const std::filesystem::path& file) {
  return parse(read_file(file), printable(file.string()));
}

std::string profile_json(const Profile& profile) {
  const ProfileData& data = profile.data();
  WrittenJson root = {{"format_version", newest_format}};
  for (const auto& [key, field] : profile_machine_fields)
    root["machine"][key] = printable(data.machine.*field);
  for (const auto& [key, field] : machine_limits) {
    if (data.machine.*field > 0) root["machine"][key] = data.machine.*field;
  }
  root["unsupported"] = written_texts(data.unsupported);
  root["notes"] = written_texts(data.notes);
  if (!data.stored_traits.empty()) root["traits"] = written_texts(data.stored_traits);
  for (const Family family : Family::all()) {
    const std::vector<Shape>& shapes = data.anchors[family].shapes();
    if (family.format != &float32_format() && shapes.empty()) continue;
    WrittenJson& list = root[anchors_key(family)] = WrittenJson::array();
    for (const Shape& shape : shapes) list.push_back(written_shape(shape));
  }
  WrittenJson curves = WrittenJson::array();
  for (const Curve& curve : data.curves) curves.push_back(written_curve(data, curve));
  nlohmann::json others = nlohmann::json::object();
  std::map<std::string, std::string> workloads;
  for (const auto& [id, timing] : data.cases) {
    if (id.network.workload && !workloads.contains(id.network.name)) {
      workloads[id.network.name] = steps_text(*id.network.workload);
    }
    if (is_hot_product(id)) {
      curves[data.find(CurveKey::of(id)) - data.curves.data()]["measured"].push_back(
          with_timing(written_shape(*id.shape), timing));
    } else {
      others[case_name(id)] = with_timing({}, timing);
    }
  }
  root["curves"] = std::move(curves);
  root["other_cases"] = others;
  root["networks"] = WrittenJson::array();
  for (auto [key, fit] : data.networks) {
    WrittenJson item = {
        {"path", key.first}, {"dtype", key.second->name}, {"law", written_law(fit.law)}};
    for (const FitList& list : lists_of(fit)) item[list.key] = written_floats(list.values);
    root["networks"].push_back(std::move(item));
  }
  if (!workloads.empty()) root["workloads"] = written_texts(workloads);
  return root.dump() + '\n';
}

void save_profile(const Profile& profile, const std::filesystem::path& file) {
  write_file_atomically(file, profile_json(profile));
}

}  // namespace breakeven
