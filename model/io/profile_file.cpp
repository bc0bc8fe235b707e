// profile.json, in both directions. docs/formats.md describes the format.

#include "cases/workload.h"
#include "model/fit/fit.h"
#include "model/io/results.h"
#include "support/files.h"
#include "support/input/json.h"
#include "support/input/text.h"
#include "support/require.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

constexpr int newest_format = 3;

using ReadJson = nlohmann::json;
using WrittenJson = nlohmann::ordered_json;
using Texts = std::map<std::string, std::string>;

WrittenJson written_shape(const Shape& shape) {
  return {shape.rows(), shape.cols(),
          shape.is_sparse() ? WrittenJson(shape.density()) : WrittenJson(shape.stride()),
          shape.batch()};
}

Texts printable_texts(const Texts& texts) {
  Texts clean;
  for (const auto& [key, text] : texts) clean[printable(key)] = printable(text);
  return clean;
}

// `list` with the six times after it.
WrittenJson with_timing(WrittenJson list, const Timing& timing) {
  const auto& [time_us, low_us, high_us, p50_us, p99_us, host_cpu_us] = timing;
  for (const double us : {time_us, low_us, high_us, p50_us, p99_us, host_cpu_us})
    list.push_back(us);
  return list;
}

std::string anchors_key(Family family) {
  const std::string key = family.sparse ? "sparse_anchors" : "dense_anchors";
  return family.format == &float32_format() ? key : fmt::format("{}_{}", family.format->name, key);
}

// Nine digits tell any two floats apart, and most of a network's need fewer.
double written_float(float value) {
  return significant(value, static_cast<float>(significant(value, 4)) == value ? 4 : 9);
}

// A fitted array as it is stored, with the range that its numbers must lie in.
struct FitList {
  const char* key;
  std::span<float> values;
  double low;
  double high;
};
using FitLists = std::vector<FitList>;

FitLists lists_of(Curve& curve, const ProfileData& data) {
  const std::size_t count = data.anchors.at(curve.key.family()).shapes.size();
  return {{"pulls", {curve.pulls.data(), count}, -1e9, 1e9},
          {"spreads", {curve.spreads.data(), count}, 0, 8}};
}

FitLists lists_of(NetworkFit& fit) {
  return {{"trip", fit.trip, 0, max_time_us},
          {"spread", {&fit.spread, 1}, 0, 8},
          {"low", fit.low, 0, 64},
          {"high", fit.high, 0, 64},
          {"corrections", fit.corrections, -3, 3}};
}

void write_fit(WrittenJson& item, const Terms& law, const FitLists& lists) {
  item["law"] = WrittenJson::object();
  for (int term = 0; term < breakeven_terms; ++term) {
    if (law.at(term) > 0) item["law"][term_name(term)] = written_float(law.at(term));
  }
  for (const FitList& list : lists) {
    for (const float value : list.values) item[list.key].push_back(written_float(value));
  }
}

// A value of a parsed file. Where it is not as asked, InputError names the key that it is under.
class StoredValue {
 public:
  StoredValue(const ReadJson& value, std::string_view key) : value_(value), key_(key) {}

  [[nodiscard]] std::string_view key() const { return key_; }
  [[nodiscard]] bool is_null() const { return value_.is_null(); }
  [[nodiscard]] bool has(std::string_view key) const { return value_.contains(key); }
  [[nodiscard]] StoredValue operator[](std::string_view key) const {
    require(has(key), "'{}' is missing", key);
    const auto found = value_.find(key);
    return {*found, found.key()};
  }
  [[nodiscard]] bool flag() const { return as(ReadJson::value_t::boolean).get<bool>(); }
  [[nodiscard]] std::string text() const {
    return as(ReadJson::value_t::string).get<std::string>();
  }

  // An object's members, or an array's entries.
  [[nodiscard]] std::vector<StoredValue> parts(ReadJson::value_t type) const {
    std::vector<StoredValue> found;
    for (auto part = as(type).begin(); part != value_.end(); ++part)
      found.emplace_back(*part, value_.is_object() ? part.key() : key_);
    return found;
  }
  [[nodiscard]] std::vector<StoredValue> members() const {
    return parts(ReadJson::value_t::object);
  }
  [[nodiscard]] std::vector<StoredValue> entries() const { return parts(ReadJson::value_t::array); }

  [[nodiscard]] Texts texts() const {
    Texts found;
    for (const StoredValue& member : members()) found[std::string(member.key_)] = member.text();
    return printable_texts(found);
  }

  // JSON would keep the sign of a zero, and two profiles that answer alike would differ.
  template <typename Number = double>
  [[nodiscard]] Number number(double low, double high) const {
    const double value = value_.is_number() ? value_.get<double>() : NAN;
    require(value >= low && value <= high,
            "'{:.200}' holds something that is no number from {} to {}", key_, low, high);
    return static_cast<Number>(value) == 0 ? 0 : static_cast<Number>(value);
  }
  [[nodiscard]] double number_at(std::size_t i, double low, double high) const {
    require(i < as(ReadJson::value_t::array).size(), "'{:.200}' has too few numbers", key_);
    return StoredValue(value_[i], key_).number(low, high);
  }

 private:
  [[nodiscard]] const ReadJson& as(ReadJson::value_t type) const {
    require(value_.type() == type, "'{:.200}' is of the wrong type", key_);
    return value_;
  }

  const ReadJson& value_;
  std::string_view key_;
};

Timing read_timing(const StoredValue& list, std::size_t first) {
  const auto counter = [&](std::size_t i) { return list.number_at(first + i, 0, max_time_us); };
  const double time_us = list.number_at(first, min_time_us, max_time_us);
  const double low_us = list.number_at(first + 1, 0, time_us);
  const double high_us = list.number_at(first + 2, time_us, 2 * max_time_us);
  return {time_us, low_us, high_us, counter(3), counter(4), counter(5)};
}

Shape read_shape(const StoredValue& list, Family family) {
  const auto size = [&](std::size_t i) {
    return static_cast<std::int64_t>(list.number_at(i, 1, Shape::max_dimension));
  };
  const Shape matrix = family.sparse ? Shape::sparse(size(0), size(1), list.number_at(2, 0, 1))
                                     : Shape::dense(size(0), size(1), size(2));
  return matrix.with_batch(size(3)).with_format(*family.format);
}

CurveKey read_curve_key(const StoredValue& curve) {
  CurveKey key{curve["path"].text(), curve["sparse"].flag(),
               curve["in_place"].flag() ? Io::in_place : Io::staged,
               curve["each_call"].flag() ? Weights::each_call : Weights::once};
  if (curve.has("dtype")) key.format = &weight_format(curve["dtype"].text());
  const Case launch{.operation = Operation::launch, .path = key.path};
  require(key.path.size() <= max_path_length && parse_case_name(case_name(launch)) == launch,
          "'{:.200}' is not the name of a path", key.path);
  return key;
}

void read_cases(const StoredValue& root, ProfileData& data) {
  for (const StoredValue& fact : root["machine"].members()) {
    for (const auto& [key, field] : machine_texts) {
      if (fact.key() == key && !fact.is_null()) data.machine.*field = printable(fact.text());
    }
    for (const auto& [key, field] : machine_limits) {
      if (fact.key() == key) data.machine.*field = fact.number<std::int64_t>(0, 0x1p62);
    }
  }
  std::map<std::string, std::shared_ptr<const Workload>> workloads;
  for (const auto& [name, layers] : root.has("workloads") ? root["workloads"].texts() : Texts{})
    workloads[name] = std::make_shared<const Workload>(parse_steps(layers));
  data.unsupported = root["unsupported"].texts();
  data.notes = root["notes"].texts();
  if (root.has("traits")) data.stored_traits = root["traits"].texts();
  for (const StoredValue& item : root["other_cases"].members()) {
    std::optional<Case> id = parse_case_name(item.key());
    require(id.has_value(), "'{:.200}' is not the name of a case", item.key());
    if (id->operation == Operation::network) {
      id->network.workload = workloads[id->network.name];
      require(id->network.workload != nullptr, "'workloads' lacks the layers of '{:.200}'",
              item.key());
    }
    data.cases[*id] = read_timing(item, 0);
  }
  for (const StoredValue& curve : root["curves"].entries()) {
    const CurveKey key = read_curve_key(curve);
    for (const StoredValue& item : curve["measured"].entries()) {
      const Shape shape = read_shape(item, key.family());
      data.cases[matvec_case(key.path, shape, key.weights, key.io)] = read_timing(item, 4);
    }
  }
  data.index();
  require(!data.curves.empty(), "it holds no matrix-vector case");
}

void read_fit(const StoredValue& item, Terms& law, const FitLists& lists) {
  std::size_t known = 0;
  for (int term = 0; term < breakeven_terms; ++term) {
    const bool is_given = item["law"].has(term_name(term));
    law.at(term) = is_given ? item["law"][term_name(term)].number<float>(0, max_time_us) : 0;
    if (is_given) ++known;
  }
  require(known == item["law"].members().size(), "a cost model has an unknown term");
  for (const auto& [key, values, low, high] : lists) {
    const std::vector<StoredValue> list = item[key].entries();
    require(!list.empty() && list.size() == values.size(),
            "'{}' does not have one number for each support point", key);
    for (std::size_t i = 0; i < list.size(); ++i) values[i] = list[i].number<float>(low, high);
  }
}

void read_fits(const StoredValue& root, ProfileData& data) {
  for (const Family family : Family::all()) {
    const std::string key = anchors_key(family);
    std::vector<Shape> shapes;
    if (family.format == &float32_format() || root.has(key)) {
      for (const StoredValue& item : root[key].entries())
        shapes.push_back(read_shape(item, family));
    }
    require(shapes.size() <= breakeven_max_anchors, "'{}' is over the limit of {} shapes", key,
            int{breakeven_max_anchors});
    data.anchors[family] = Anchors(shapes);
  }
  for (const StoredValue& item : root["curves"].entries()) {
    if (!item.has("law")) continue;
    Curve* curve = data.find(read_curve_key(item));
    require(curve != nullptr, "a curve of '{:.200}' has no case", item["path"].text());
    curve->pulls = curve->spreads = std::vector<float>(data.anchors[curve->key.family()].count());
    read_fit(item, curve->law, lists_of(*curve, data));
    curve->fitted = true;
  }
  add_far_slopes(data);
  for (const StoredValue& item : root["networks"].entries()) {
    NetworkFit& fit =
        data.networks[{printable(item["path"].text()), &weight_format(item["dtype"].text())}];
    read_fit(item, fit.law, lists_of(fit));
  }
}

}  // namespace

Profile Profile::parse(std::string_view bytes, const std::string& source) {
  const ReadJson root = parse_json(bytes, source);
  require(root.contains("format_version"),
          "{} is not a profile: {}; 'breakeven fit' makes one from results", source,
          root.contains("benchmarks") ? "it holds results" : "it has no format_version");
  const ReadJson& version = root.at("format_version");
  require(!version.is_number() || version <= newest_format,
          "{} has format_version {}, which is newer than the {} that breakeven {} reads; update "
          "breakeven, or fit the results again",
          source, version.dump(), newest_format, BREAKEVEN_VERSION);
  require(version == 1 || version == 2 || version == newest_format,
          "{} is damaged: its format_version is no version", source);
  auto data = std::make_shared<ProfileData>();
  try {
    read_cases({root, ""}, *data);
    // Earlier formats have other cost models, but every time that those were fitted to.
    if (version != newest_format) return fit_cases(data);
    read_fits({root, ""}, *data);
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
  for (const auto& [key, field] : machine_texts)
    root["machine"][key] = printable(data.machine.*field);
  for (const auto& [key, field] : machine_limits) {
    if (data.machine.*field > 0) root["machine"][key] = data.machine.*field;
  }
  root["unsupported"] = printable_texts(data.unsupported);
  root["notes"] = printable_texts(data.notes);
  if (!data.stored_traits.empty()) root["traits"] = printable_texts(data.stored_traits);
  for (const Family family : Family::all()) {
    const std::vector<Shape>& shapes = data.anchors.at(family).shapes;
    if (family.format != &float32_format() && shapes.empty()) continue;
    WrittenJson& list = root[anchors_key(family)] = WrittenJson::array();
    for (const Shape& shape : shapes) list.push_back(written_shape(shape));
  }
  WrittenJson curves = WrittenJson::array();
  for (Curve curve : data.curves) {
    const CurveKey& key = curve.key;
    curves.push_back({{"path", key.path},
                      {"sparse", key.sparse},
                      {"in_place", key.io == Io::in_place},
                      {"each_call", key.weights == Weights::each_call}});
    if (key.format != &float32_format()) curves.back()["dtype"] = key.format->name;
    if (curve.fitted) write_fit(curves.back(), curve.law, lists_of(curve, data));
  }
  nlohmann::json others = nlohmann::json::object();
  Texts workloads;
  for (const auto& [id, timing] : data.cases) {
    if (id.network.workload && !workloads.contains(id.network.name))
      workloads[id.network.name] = steps_text(*id.network.workload);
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
    root["networks"].push_back({{"path", key.first}, {"dtype", key.second->name}});
    write_fit(root["networks"].back(), fit.law, lists_of(fit));
  }
  if (!workloads.empty()) root["workloads"] = printable_texts(workloads);
  return root.dump() + '\n';
}

void save_profile(const Profile& profile, const std::filesystem::path& file) {
  write_file_atomically(file, profile_json(profile));
}

}  // namespace breakeven
