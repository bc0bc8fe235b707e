#include "model/predict/workload.h"

#include <algorithm>

#include "support/files.h"
#include "support/require.h"

namespace breakeven {
namespace {

Workload checked(Workload workload) {
  const auto is_amount = [](double value) { return value >= 0 && value <= 1e40; };
  require(!workload.steps.empty(), "the workload has no layer");
  require(is_amount(workload.period_us), "the workload's period must not be negative");
  for (const Step& step : workload.steps) {
    require(step.calls > 0 && is_amount(step.calls) && is_amount(step.upload_bytes) &&
                is_amount(step.download_bytes) && is_amount(step.tensor_bytes) &&
                step.weight_bits >= 0,
            "layer {} ({}): its calls must be above 0, and its bytes at least 0",
            &step - workload.steps.data() + 1, printable(step.name));
  }
  return workload;
}

// A batch that all steps share is as many streams, and the period's length changes no time.
struct UnitWork {
  explicit UnitWork(const Workload& workload) : batch(common_batch(workload)) {
    Workload one = divided_by(workload, batch);
    one.period_us = 0;
    steps = steps_text(one);
  }

  int batch;
  std::string steps;
};

// A convolution's tensors are smaller than its unrolled windows.
double widest_bytes(const Workload& workload) {
  if (!workload.is_model()) return sizeof(float) * static_cast<double>(workload.widest_floats());
  return std::ranges::max(workload.steps, {}, &Step::moved_bytes).moved_bytes() / 2;
}

// One thread's, which sets the pace of a large plain copy from the device.
double copy_us_a_byte(const ProfileData& data) {
  const auto probes = data.probes(Operation::transfer, plain_offload_path(), Direction::to_host);
  return probes.empty() ? 0 : probes.back().second / probes.back().first;
}

// A time moves from one run to the next by more than its repetitions show, and most on a shared
// host.
Timing with_drift(Timing timing, bool offload) {
  const double drift_between_runs = offload ? 0.06 : 0.16;  // in doublings
  const auto widened = [&](double end_us) {
    return std::exp2(std::hypot(std::log2(end_us / timing.time_us), drift_between_runs));
  };
  timing.low_us = timing.time_us / widened(timing.low_us);
  timing.high_us = timing.time_us * widened(timing.high_us);
  return timing;
}

}  // namespace

WorkloadModel::WorkloadModel(const Profile& profile, const Workload& workload, const Usage& usage,
                             int asked_streams)
    : profile_(profile),
      workload_(with_transfers(checked(workload))),
      weight_bytes_(workload.weight_bytes()),
      vector_bytes_(
          std::max({widest_bytes(workload), workload_.upload_bytes(), workload_.download_bytes()})),
      cores_(usage.cores),
      one_core_share_(one_core_share(profile.data(), std::max(usage.cores, 0))),
      network_(PathSelector(profile, {.working_set = usage.working_set}), workload_) {
  if (workload.is_model()) {
    paths_ = runtime_.emplace(profile, workload_, usage, asked_streams).paths();
    return;
  }
  require(usage.cpu_us == 0 && usage.operator_us == 0,
          "with --workload, --cpu-us and --operator-us are for a model file, or for what "
          "'breakeven layers' writes");
  const ProfileData& data = profile.data();
  const PathSelector asked(
      profile, {.reuse = usage.reuse, .cores = usage.cores, .working_set = usage.working_set});
  if (std::isfinite(usage.reuse)) reloaded_.emplace(asked, workload_);
  // Beside other weights, the work is not as it was timed.
  if (static_cast<double>(usage.working_set) <= weight_bytes_) gather_measurements(usage);
  // A fused kernel keeps its vectors in local memory, which is known to hold only what it ran.
  const auto local_bytes = [](const Workload& of) {
    return fused_local_bytes(divided_by(of, common_batch(of)));
  };
  std::map<std::string, std::int64_t> widest_timed;
  for (const auto& [id, timing] : data.cases) {
    if (!id.network.workload || !data.traits(id.path).fused) continue;
    widest_timed[id.path] = std::max(widest_timed[id.path], local_bytes(*id.network.workload));
  }
  if (!has_frames_) paths_ = data.network_paths();
  std::erase_if(paths_, [&](const std::string& path) {
    return data.traits(path).fused && local_bytes(workload_) > widest_timed[path];
  });
  for (const auto& [path, curve] : measured_) {
    if (std::ranges::count(paths_, path) == 0 && data.traits(path).alias_of.empty())
      paths_.push_back(path);
  }
  std::erase_if(paths_, [&](const std::string& path) { return !is_allowed(data, {path}, usage); });
}

void WorkloadModel::gather_measurements(const Usage& usage) {
  const ProfileData& data = profile_.data();
  const auto has_frame = [&](bool offload) {
    return std::ranges::any_of(data.cases, [&](const auto& item) {
      const Case& id = item.first;
      return id.operation == Operation::lpcnet_frame && is_plain_loop(id) &&
             is_offload(id.path) == offload && is_allowed(data, {id.path}, usage);
    });
  };
  // A frame on one side and a bare network on the other would be no fair race.
  has_frames_ = workload_.is_lpcnet && has_frame(false) && (has_frame(true) || !has_gpu(profile_));
  const UnitWork own(workload_);
  std::map<std::string, UnitWork> timed;
  std::map<std::string, SizeCurve> limited;
  for (const auto& [id, timing] : data.cases) {
    if (id.operation != (has_frames_ ? Operation::lpcnet_frame : Operation::network) ||
        id.pace_us != 0)
      continue;
    const UnitWork& work =
        has_frames_ ? own : timed.try_emplace(id.network.name, *id.network.workload).first->second;
    const std::int64_t vectors = std::int64_t{id.streams} * work.batch;
    if (work.steps != own.steps || vectors % own.batch != 0 ||
        (id.cores != 0 && id.cores != cores_))
      continue;
    SizeCurve& curve = (id.cores == 0 ? measured_ : limited)[id.path];
    curve.path = id.path;
    curve.points.emplace(vectors / own.batch, with_drift(timing, is_offload(id.path)));
  }
  for (const auto& [path, curve] : limited) {
    measured_[path] = curve;
    timed_on_fewer_cores_.insert(path);
  }
}

const SizeCurve* WorkloadModel::measured(const std::string& path) const {
  const auto found = measured_.find(path);
  return found != measured_.end() ? &found->second : nullptr;
}

bool WorkloadModel::fits_host(double streams) const {
  const auto memory = static_cast<double>(profile_.machine().host_memory_bytes);
  return streams <= network_.most_streams() &&
         (memory == 0 || weight_bytes_ + 2 * streams * vector_bytes_ <= memory);
}

bool WorkloadModel::fits_device(double streams) const {
  const DeviceLimits limits = device_limits(profile_.data());
  const auto too_large = [&](const Step& step) {
    return step.weight_bytes() > limits.buffer_bytes;
  };
  return weight_bytes_ + 2 * streams * vector_bytes_ <= limits.memory_bytes &&
         streams * vector_bytes_ <= limits.buffer_bytes &&
         std::ranges::none_of(workload_.steps, too_large);
}

std::optional<PathTime> WorkloadModel::predicted(const std::string& path, double streams) const {
  if (has_frames_ || streams > network_.most_streams()) return {};
  return network_.time(profile_.data().networks, path, static_cast<int>(streams));
}

// Beyond its own measurements, a network keeps the nearest one's ratio to the prediction.
std::optional<PathTime> WorkloadModel::as_timed(const std::string& path, int streams) const {
  const SizeCurve* curve = measured(path);
  if (curve == nullptr) return predicted(path, streams);
  const auto nearest = static_cast<double>(
      std::clamp<std::int64_t>(streams, curve->points.begin()->first, curve->largest_size()));
  std::optional<PathTime> time = nearest != streams ? predicted(path, streams) : std::nullopt;
  const std::optional<PathTime> there = time ? predicted(path, nearest) : std::nullopt;
  if (!there) return curve->at(streams).time;
  scale_time(*time, curve->at(nearest).time.time_us / there->time_us);
  return time;
}

// Each period's share of uploading the weights. A chain uploads them as a plain copy does.
std::optional<double> WorkloadModel::upload_us(const std::string& path, int streams) const {
  if (!reloaded_ || !is_offload(path)) return 0;
  for (const std::string& like : {path, plain_offload_path()}) {
    const std::optional<PathTime> reloaded = reloaded_->sum(like, streams);
    const std::optional<PathTime> kept = network_.sum(like, streams);
    if (reloaded && kept) return std::max(0.0, reloaded->time_us - kept->time_us);
  }
  return {};
}

std::optional<PathTime> WorkloadModel::time(const std::string& path, int streams) const {
  if (!fits_host(streams) || (is_offload(path) && !fits_device(streams))) return {};
  if (runtime_) return runtime_->time(path, streams);
  const PathTraits traits = profile_.data().traits(path);
  // Where only some steps share a launch, the time is known only as far as it was measured.
  const bool is_timed = measured(path) != nullptr && streams <= measured(path)->largest_size();
  if (traits.cooperative && !is_timed && !is_one_launch(workload_, streams)) return {};
  std::optional<PathTime> time = as_timed(path, streams);
  const std::optional<double> upload = upload_us(path, streams);
  if (!time || !upload) return {};
  double time_us = time->time_us + *upload;
  if (one_core_share_ > 0 && traits.threaded_copies && !has_frames_) {
    const double bytes = streams * (workload_.upload_bytes() + workload_.download_bytes());
    time_us += one_core_share_ * std::max(0.0, bytes - threaded_copy_bytes) *
               copy_us_a_byte(profile_.data());
  }
  if (one_core_share_ > 0 && traits.threaded && !timed_on_fewer_cores_.contains(path)) {
    const std::optional<PathTime> alone = as_timed(one_core_path(), streams);
    if (!alone) return {};
    // Fewer cores take their share of the way back to one core's time, and never beat their number.
    time_us = std::max(
        {time_us, std::lerp(time_us, alone->time_us, one_core_share_), alone->time_us / cores_});
  }
  if (time_us == time->time_us) return time;
  scale_time(*time, time_us / time->time_us);
  time->source = std::max(time->source, Source::model);
  time->p99_us = 0;
  return time;
}

std::vector<PathTime> WorkloadModel::times(int streams) const {
  std::vector<PathTime> all;
  for (const std::string& path : paths_) {
    if (std::optional<PathTime> found = time(path, streams)) all.push_back(std::move(*found));
  }
  return all;
}

}  // namespace breakeven
