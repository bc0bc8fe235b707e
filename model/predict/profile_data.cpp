#include "model/predict/profile_data.h"

#include <algorithm>

#include "support/input/text.h"

namespace breakeven {
namespace {

// It takes three shapes of some size to fit what misalignment costs a CPU path. A path without them
// would look faster there than one with them, even if both are the same kernel, so for it such a
// shape lies outside the measured range. Where no path has them, none has that advantage.
void set_alignment_ranges(ProfileData& data) {
  constexpr int least_shapes = 3;
  constexpr float least_bytes = 16384;
  std::map<const Curve*, int> counts;
  for (const auto& [shape, measured] : data.by_shape) {
    if (Features(shape).terms[breakeven_unaligned_bytes] < least_bytes) continue;
    for (const auto& [curve, timing] : measured)
      counts[curve] += is_offload(curve->key.path) ? 0 : 1;
  }
  const bool any_knows =
      std::ranges::any_of(counts, [](auto item) { return item.second >= least_shapes; });
  for (Curve& curve : data.curves) {
    const bool blind = any_knows && !is_offload(curve.key.path) && counts[&curve] < least_shapes;
    curve.low[breakeven_alignment] = 0;
    curve.high[breakeven_alignment] = blind ? 0.0F : float{breakeven_misaligned};
  }
}

}  // namespace

const Machine& Profile::machine() const { return data_->machine; }

std::string_view Profile::device_type() const {
  const std::string type = letters_and_digits(data_->machine.device_type);
  if (type == "none" && data_->has_offload()) return "unknown";  // Something ran those offloads.
  for (const std::string_view known : {"gpu", "cpu", "accelerator", "none"}) {
    if (type == known) return known;
  }
  return "unknown";
}

void ProfileData::index() {
  std::set<CurveKey> keys;
  for (const auto& [id, measured] : cases) {
    if (is_hot_product(id)) keys.insert(CurveKey::of(id));
  }
  for (const CurveKey& key : keys) curves.push_back({.key = key});
  for (const auto& [id, measured] : cases) {
    if (!is_hot_product(id)) continue;
    Curve& curve = *find(CurveKey::of(id));
    const Place place = Features(*id.shape).place;
    if (curve.shapes++ == 0) curve.low = curve.high = place;
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
      curve.low[axis] = std::min(curve.low[axis], place[axis]);
      curve.high[axis] = std::max(curve.high[axis], place[axis]);
    }
    by_shape[*id.shape].emplace_back(&curve, &measured);
  }
  for (auto& [shape, measured] : by_shape) std::sort(measured.begin(), measured.end());
  set_alignment_ranges(*this);
  for (const auto& [id, measured] : cases) {
    if (!id.shape || id.pace_us != 0 || is_hot_product(id)) continue;
    if (const Curve* curve = find(CurveKey::of(id)))
      by_usage[{curve, *id.shape, id.working_set, id.cores}] = &measured;
  }
  add_ladders(*this);
}

const Curve* ProfileData::find(const CurveKey& key) const {
  const auto found = std::ranges::lower_bound(curves, key, {}, &Curve::key);
  return found != curves.end() && found->key == key ? &*found : nullptr;
}

const Curve* ProfileData::base_of(const Curve& curve) const {
  if (curve.key.weights == Weights::once) return nullptr;
  const Curve* once = find(curve.key.but(&CurveKey::weights, Weights::once));
  return once != nullptr && once->fitted ? once : nullptr;
}

bool ProfileData::has_offload() const {
  return std::ranges::any_of(curves, [](const Curve& curve) { return is_offload(curve.key.path); });
}

std::set<std::string> ProfileData::paths() const {
  std::set<std::string> found;
  for (const auto& [id, measured] : cases) found.insert(id.path);
  return found;
}

std::vector<std::string> ProfileData::network_paths() const {
  std::set<std::string> paths;
  for (const auto& [id, measured] : cases) {
    if (id.shape || id.streams > 0) paths.insert(id.path);
  }
  // A persistent kernel holds one matrix, and the others only show what a kernel gains.
  std::erase_if(paths, [&](const std::string& path) {
    const PathTraits kind = traits(path);
    return kind.device ? !kind.memory_mode && !kind.chain && !kind.fused
                       : kind.scalar || kind.upstream || !kind.alias_of.empty();
  });
  return {paths.begin(), paths.end()};
}

std::vector<const WeightFormat*> ProfileData::formats() const {
  std::set<const WeightFormat*> found;
  for (const Curve& curve : curves) found.insert(curve.key.format);
  return {found.begin(), found.end()};
}

const Timing* ProfileData::timing(const Case& id) const {
  const auto found = cases.find(id);
  return found == cases.end() ? nullptr : &found->second;
}

std::vector<std::pair<double, double>> ProfileData::probes(Operation operation,
                                                           const std::string& path,
                                                           Direction direction) const {
  std::vector<std::pair<double, double>> found;
  for (auto next = cases.lower_bound({.operation = operation, .path = path});
       next != cases.end() && next->first.operation == operation && next->first.path == path;
       ++next) {
    const auto& [id, measured] = *next;
    if (id.direction == direction && is_plain_loop(id))
      found.emplace_back(static_cast<double>(id.bytes), measured.time_us);
  }
  return found;
}

}  // namespace breakeven
