#include "bench/supervise/supervisor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "bench/suite/footprint.h"
#include "bench/supervise/slices.h"
#include "breakeven/error.h"
#include "support/process/clock.h"
#include "support/words.h"

namespace breakeven {
namespace {

constexpr std::size_t most_failures_in_a_row = 3;
// Of the whole time, what crashes and hangs may take before the device is given up.
constexpr double most_lost_share = 0.4;
constexpr std::size_t row_bytes = 215;

}  // namespace

Supervisor::Supervisor(SupervisorOptions options)
    : options_(std::move(options)),
      hang_seconds_(hang_seconds(std::clamp(options_.seconds / 10, 5.0, 10.0))),
      progress_(options_.seconds + options_.seconds_after),
      deadline_(now_seconds() + options_.seconds),
      stage_end_(deadline_),
      ignores_time_(!options_.server.empty()) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file sizes is then an error like a full disk.
  if (!start_worker() && !interrupted())
    throw std::runtime_error("breakeven-bench did not start in time");
  // Loading a user's model takes what it takes, and leaves the measuring a few seconds at least.
  if (std::exchange(ignores_time_, false)) deadline_ = std::max(deadline_, now_seconds() + 6);
}

double Supervisor::seconds_left() const {
  const double delay = std::min((slowdown() - 1) * options_.seconds_after, options_.seconds / 3);
  return std::max(0.0, deadline_ - delay - now_seconds());
}

// A user's runtime may compile on either side.
double Supervisor::first_call_seconds(bool offload) const {
  return hang_seconds(!options_.server.empty() ? 30 : offload ? 15 : 5);
}

bool Supervisor::stopped() const {
  return (seconds_left() == 0 && !ignores_time_) || interrupted() || !log_.write_error().empty();
}

void Supervisor::measure(const std::string& stage, Cases cases, const Effort& effort,
                         double share) {
  progress_.clear();
  if (!std::exchange(told_skips_, true)) print_skip_reasons(log_.context());
  last_refusal_.clear();
  cases = only(without_repeats(std::move(cases)),
               [&](const Case& id) { return effort.again || log_.timed(id) == nullptr; });
  if (cases.empty()) return;
  ignores_time_ = effort.essential;
  if (!stopped()) progress_.stage(stage);
  stage_end_ = now_seconds() + share * seconds_left();
  leads_end_ = now_seconds() + std::min(1.0, 1.5 * share) * seconds_left();
  for (auto first = cases.begin(); first != cases.end();) {
    const auto last =
        std::find_if(first, cases.end(), [&](const Case& id) { return !same_size(id, *first); });
    std::stable_partition(first, last,
                          [&](const Case& id) { return effort.leads.contains(id.path); });
    first = last;
  }

  std::span<const Case> pending = cases;
  for (const std::size_t count : memory_groups(cases)) {
    finish_group(start_group(pending, count, effort), effort);
    pending = pending.subspan(count);
    release();
  }
  ignores_time_ = false;
}

// Sets up each of the first `size` cases that there is time for, and takes its first slice.
Cases Supervisor::start_group(std::span<const Case> pending, std::size_t size,
                              const Effort& effort) {
  Cases group;
  double promised_seconds = 0;
  double limit = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const Case& id = pending[i];
    if (given_up(id)) continue;
    const auto seconds_until = [&](double end) {
      return (end - now_seconds()) / slowdown() - promised_seconds;
    };
    if (i == 0 || !same_size(id, pending[i - 1])) {
      limit = seconds_until(stage_end_) > 0
                  ? cost_limit(pending.subspan(i), effort, seconds_until(stage_end_))
                  : 0;
    }
    const bool leads = effort.leads.contains(id.path);
    const double seconds = seconds_until(leads ? leads_end_ : stage_end_);
    const double cost = costs_.case_seconds(id, effort);
    const bool new_problem = group.empty() || !same_size(id, group.back());
    const bool fits = (leads || cost <= limit) &&
                      cost + (new_problem ? CostModel::problem_seconds(id) : 0) <= seconds &&
                      costs_.call_seconds(id) <= effort.longest_call_seconds;
    if (log_.bytes() + group.size() * (effort.repetitions + 1) * row_bytes > effort.most_bytes) {
      file_is_full_ = true;
    } else if (stopped() || !(fits || effort.essential)) {
      left_out_.insert(id);
    } else if (take_slice(id, effort)) {
      group.push_back(id);
      promised_seconds += (effort.repetitions - 1.0 / costs_.slices(id, effort)) *
                          costs_.repetition_seconds(id, effort);
    }
  }
  return group;
}

void Supervisor::finish_group(Cases group, const Effort& effort) {
  const std::set<Case> racers = close_racers(prepared_);
  std::map<Case, int> own_slices;
  double predicted_seconds = 0;
  for (const Case& id : group) {
    const int slices = costs_.slices(id, effort);
    const int factor = slices > 1 && racers.contains(id) ? effort.close_race_factor : 1;
    own_slices[id] = slices * factor;
    predicted_seconds += effort.repetitions * factor * costs_.repetition_seconds(id, effort);
  }
  // Only the three repetitions that a median needs are worth going far over the stage's time for,
  // or far over the prediction, as happens on an overloaded machine.
  const double end = std::min(leads_end_, now_seconds() + 2.5 * predicted_seconds);
  const int rounds = effort.slices * effort.close_race_factor;
  std::mt19937 random;
  for (int repetition = 0; repetition < effort.repetitions; ++repetition) {
    for (int round = repetition == 0 ? 1 : 0; round < rounds; ++round) {
      if (now_seconds() > end && (round > 0 || repetition >= 3)) break;
      shuffle_by_size(group, random);
      std::erase_if(group, [&](const Case& id) {
        return has_slice_in(round, rounds, own_slices.at(id)) && !take_slice(id, effort);
      });
    }
    for (const auto& [id, slices] : std::exchange(open_slices_, {})) {
      log_.add(id, joined_slices(slices), effort.counters_in_every_row);
    }
  }
}

double Supervisor::cost_limit(std::span<const Case> pending, const Effort& effort,
                              double seconds) const {
  std::vector<double> costs;
  for (const Case& id : pending) {
    if (given_up(id) || costs_.call_seconds(id) > effort.longest_call_seconds) continue;
    costs.push_back(costs_.case_seconds(id, effort));
  }
  // Cases of about one cost are taken in their order, and not by the noise in their predictions.
  return 2 * affordable_cost(std::move(costs), seconds);
}

bool Supervisor::given_up(const Case& id) const {
  const auto failures = failures_in_a_row_.find({id.operation, id.path});
  const auto record = log_.records().find(id);
  return (device_lost_ && is_offload(id.path)) ||
         (failures != failures_in_a_row_.end() &&
          failures->second.size() >= most_failures_in_a_row) ||
         (record != log_.records().end() && !record->second.error.empty());
}

bool Supervisor::take_slice(const Case& id, const Effort& effort) {
  progress_.tick();
  if (stopped() || given_up(id) || !prepare(id, effort)) return false;
  const double started = now_seconds();
  Reply reply =
      worker_->repeat(id, effort.seconds / costs_.slices(id, effort), effort.least_calls,
                      patience(costs_.repetition_seconds(id, effort), false, effort.cut_off));
  if (!accept(id, reply, started)) return false;
  failures_in_a_row_.erase({id.operation, id.path});
  if (!is_offload(id.path) && !traits_of(id.path).threaded && id.pace_us == 0 &&
      options_.server.empty()) {
    one_core_wall_us_ += reply.repetition.real_us * static_cast<double>(reply.repetition.calls);
    one_core_cpu_us_ += reply.repetition.cpu_us * static_cast<double>(reply.repetition.calls);
  }
  if (costs_.slices(id, effort) == 1) {
    log_.add(id, std::move(reply.repetition), effort.counters_in_every_row);
  } else {
    open_slices_[id].push_back(std::move(reply.repetition));
  }
  return true;
}

bool Supervisor::prepare(const Case& id, const Effort& effort) {
  if (prepared_.contains(id)) return true;
  if ((!worker_ && !start_worker()) || given_up(id)) return false;
  const double predicted = costs_.set_up_seconds(id) + CostModel::problem_seconds(id);
  const double started = now_seconds();
  const Reply reply = worker_->prepare(id, patience(predicted, true, effort.cut_off));
  if (!accept(id, reply, started)) return false;
  // Once only, so that a case's number of slices stays the same after a restart.
  if (!open_slices_.contains(id) && log_.timed(id) == nullptr) {
    costs_.learn(id, reply.call_seconds, now_seconds() - started - reply.problem_seconds);
  }
  prepared_[id] = reply.call_seconds;
  return true;
}

void Supervisor::release() {
  if (prepared_.empty() || stopped()) return;
  const Case last = prepared_.rbegin()->first;
  const std::size_t count = prepared_.size();
  prepared_.clear();
  const double started = now_seconds();
  const Reply reply = worker_->release(patience(0, true, false));
  if (reply.kind == Reply::Kind::done) return;
  drop_worker();
  if (reply.kind != Reply::Kind::died) return;
  tell_failure("died", fmt::format("bench {} while it freed {} cases, {} among them.", reply.reason,
                                   count, case_name(last)));
  count_lost(started);
}

bool Supervisor::start_worker() {
  const bool first = paths_.empty();
  const bool is_bench = options_.server.empty();
  const std::string device = device_lost_ ? "none" : options_.device;
  worker_.emplace(is_bench ? bench_command(device, options_.persistent, options_.user_kernel)
                           : options_.server);
  // Loading the libraries and waking a GPU take long however short the limit for a hang is.
  Patience opening = patience(0, true, false);
  opening.idle_seconds = 2 * hang_seconds_;
  if (is_bench) opening.busy_seconds = std::max(opening.idle_seconds, 15.0);
  Reply reply = worker_->await(opening);
  if (reply.kind == Reply::Kind::done) {
    if (first) introduce(std::move(reply));
    return true;
  }
  drop_worker();
  if (reply.kind == Reply::Kind::called_off) return false;
  if (reply.kind == Reply::Kind::refused && first) throw InputError(reply.reason);
  const bool died = reply.kind == Reply::Kind::died;
  if (!is_bench) {
    if (died) reply.reason = fmt::format("{} {} as it started", options_.server[0], reply.reason);
    if (first) throw std::runtime_error(reply.reason);
    tell_failure("died", reply.reason);
    deadline_ = 0;
    return false;
  }
  if (device == "none") throw std::runtime_error("breakeven-bench did not start: " + reply.reason);
  tell_failure(died ? "died" : "failed",
               died ? fmt::format("The driver {} while the device was opened.", reply.reason)
                    : fmt::format("The device could not be opened: {}", reply.reason));
  device_lost_ = true;
  return start_worker();
}

void Supervisor::introduce(Reply greeting) {
  paths_ = std::move(greeting.paths);
  if (device_lost_) greeting.context["note:no_device"] = "The device could not be opened.";
  if (options_.one_of_all_devices) greeting.context.erase("note:other_gpus");
  if (!options_.server.empty()) return log_.describe(greeting.context);
  log_.set_context(std::move(greeting.library_context), std::move(greeting.context));
}

void Supervisor::drop_worker() {
  worker_.reset();
  prepared_.clear();
}

Patience Supervisor::patience(double predicted_seconds, bool may_compile, bool cut_off) {
  const double allowance = 10 * predicted_seconds;
  return {.idle_seconds = hang_seconds_ + allowance,
          .busy_seconds = (may_compile ? 10 : 2) * hang_seconds_ + allowance,
          .blame_seconds = cut_off ? HUGE_VAL : 3 * hang_seconds_ + allowance,
          .call_off = [this, cut_off] {
            progress_.tick();
            return stopped() || (cut_off && now_seconds() > stage_end_);
          }};
}

bool Supervisor::accept(const Case& id, const Reply& reply, double started) {
  log_.describe(reply.context);
  if (reply.kind == Reply::Kind::done) return true;
  progress_.clear();
  const std::string name = case_name(id);
  if (reply.kind == Reply::Kind::refused) {
    refusals_.add(id, reply.reason);
    last_refusal_ = reply.reason;
    return false;
  }
  if (reply.kind == Reply::Kind::called_off) {
    drop_worker();
    left_out_.insert(id);
    cut_short_ = name;
    return false;
  }
  const bool died = reply.kind == Reply::Kind::died;
  // After some errors a driver fails every later call, so a device gets a new process too.
  if (died || is_offload(id.path)) drop_worker();
  open_slices_.erase(id);
  log_.fail(id, reply.reason);
  tell_failure(died ? "died" : "failed", died ? fmt::format("{} {}.", name, reply.reason)
                                              : fmt::format("{} failed: {}", name, reply.reason));
  // One size that the device cannot hold fails in each variant, and says nothing of the others.
  Cases& failures = failures_in_a_row_[{id.operation, id.path}];
  if (died || failures.empty() || !same_size(failures.back(), id)) failures.push_back(id);
  if (failures.size() == most_failures_in_a_row) {
    tell_failure("given_up",
                 fmt::format("{}/{} is given up after {} failures in a row.",
                             operation_name(id.operation), id.path, most_failures_in_a_row));
  }
  if (is_offload(id.path) && options_.server.empty()) count_lost(started);
  return false;
}

void Supervisor::fail(const Case& id, const std::string& reason) {
  cut_short_.clear();
  accept(id, {Reply::Kind::died, reason}, now_seconds());
}

void Supervisor::count_lost(double since) {
  seconds_lost_ += now_seconds() - since;
  if (device_lost_ || seconds_lost_ < most_lost_share * options_.seconds) return;
  device_lost_ = true;
  tell_failure("given_up",
               "The device is given up, since its failures have taken too much of the time.");
}

void Supervisor::tell_failure(const std::string& note, const std::string& sentence) {
  failed_ = true;
  progress_.clear();
  fmt::print(stderr, "breakeven: {}\n", sentence);
  // Every failed case has a row, so the note need only hold the first few, without build logs.
  constexpr std::size_t longest_note = 600;
  const std::string first_line = sentence.substr(0, sentence.find('\n'));
  const auto earlier = log_.context().find("note:" + note);
  if (earlier == log_.context().end()) {
    log_.note(note, first_line);
  } else if (earlier->second.size() < longest_note) {
    log_.note(note, fmt::format("{} {}", earlier->second, first_line));
  }
}

void Supervisor::finish(const std::string& never_tried) {
  drop_worker();
  progress_.clear();
  refusals_.print();
  std::erase_if(left_out_, [&](const Case& id) { return log_.records().contains(id); });
  const std::string during =
      cut_short_.empty() ? "" : fmt::format(" {} was cut short.", cut_short_);
  if (interrupted()) {
    tell_failure("interrupted", "The run was interrupted." + during);
  } else if (!log_.write_error().empty()) {
    tell_failure("interrupted", "The run was stopped: " + log_.write_error());
  } else if (!left_out_.empty() || file_is_full_ || !never_tried.empty()) {
    const auto networks =
        std::ranges::count_if(left_out_, [](const Case& id) { return id.streams > 0; });
    std::vector<std::string> parts;
    if (!never_tried.empty()) parts.push_back(never_tried);
    if (!left_out_.empty()) {
      parts.push_back(
          fmt::format("{} for lack of time{}", counted_text(std::ssize(left_out_), "timing"),
                      networks > 0 ? fmt::format(" ({} of whole networks)", networks) : ""));
    }
    if (file_is_full_) parts.emplace_back("the last timings, to keep the results small");
    const std::string sentence = fmt::format("Left out: {}.", fmt::join(parts, "; "));
    fmt::print(stderr, "{}\n", sentence);
    log_.note("left_out", sentence);
  }
}

}  // namespace breakeven
