// The one sentence for each kind of finding.
#include <fmt/format.h>

#include "report/words.h"
#include "support/files.h"

namespace breakeven {
namespace {

std::string finding_text(const Finding& finding) {
  using enum Finding::Kind;
  const std::vector<std::string>& names = finding.names;
  const auto time = [&](std::size_t i) { return time_text(finding.values.at(i)); };
  const auto bytes = [&](std::size_t i) { return bytes_text(finding.values.at(i)); };
  const std::string of_format = format_suffix(*finding.format);
  switch (finding.kind) {
    case run_note:
      return printable(names.at(0));
    case unknown_device_type:
      return "The results do not say whether the device is a GPU, so it counts as one";
    case no_offload:
      return "No offload was measured, so this says nothing of a GPU";
    case device_is_cpu:
      if (!names.empty() && names[0] != "cpu")
        return "The OpenCL device is an accelerator, whose times say nothing of a GPU";
      return "The OpenCL device is a CPU. Its times test the code, and say nothing of a GPU; "
             "'breakeven devices' shows what OpenCL can see";
    case persistent_not_tried:
      return "A persistent kernel, which needs no launch for each call, was not tried: " +
             (names.empty() ? "'breakeven run --persistent' does" : printable(names[0]));
    case threads_had_one_core:
      return fmt::format(
          "The threads shared one core, though the run counted {}, so the CPU can do more than "
          "this says. Measure again",
          finding.values.at(0));
    case noisy:
      return fmt::format(
          "The machine was too noisy to trust: repetitions of a case typically differ by {}. Close "
          "other programs and measure again",
          percent_text(finding.values.at(0)));
    case inaccurate:
      return fmt::format(
          "Predicted{} times are typically off by {}. Go by their intervals, or make a full run on "
          "a "
          "quiet machine",
          of_format, percent_text(finding.values.at(0)));
    case fewer_cores_not_timed:
      return fmt::format(
          "This run timed one core and all of them, so the times on {} are estimated between the "
          "two",
          counted_text(finding.values.at(0), "core"));
    case threads_keep_weights:
      return "The threads were timed with weights that stay the same; --cores 1 leaves them out";
    case frames_keep_weights:
      return "Whole frames keep their weights, whatever --reuse says";
    case upload_not_measured:
      return "Uploading the weights was not measured on enough shapes of this kind, so no offload "
             "has a time; leave out --reuse";
    case only_each_call_measured:
      return "Offloads were measured only with an upload of the weights in each call; ask with "
             "--reuse 1";
    case extrapolated:
      return fmt::format("Times are extrapolated beyond the sizes measured{}{}",
                         names.empty() ? "" : " on ", list_text(names));
    case batches_not_measured:
      return fmt::format("Batches were not measured on {}, so times are extrapolated",
                         list_text(names));
    case passed_over:
      return fmt::format(
          "{} is not advised, since its time is extrapolated further than that of {}", names.at(0),
          names.at(1));
    case columns_overlap:
      return "Columns that overlap are priced as if they did not, so the times may be far too "
             "long; 'breakeven run --workload' measures them";
    case too_few_offloads:
      return "Offloads were measured on no shapes of this kind, or on too few to answer" +
             (of_format.empty()
                  ? ""
                  : fmt::format("; '{}' measures {} weights", measuring_command(*finding.format),
                                finding.format->name));
    case only_threads_win_batch:
      return "No single core beats the offload. All cores are timed with the vectors in their "
             "caches, and a caller that writes and reads a whole batch on one core can pay several "
             "times as much";
    case only_persistent_wins:
      return "Only the persistent kernel beats the CPU; no path with a launch does";
    case persistent_keeps_weights:
      return "Without --reuse the persistent kernel beats the CPU; giving it new weights was not "
             "measured";
    case only_in_place_wins:
      return "The offload wins only where the program keeps its data in the device's shared "
             "buffers";
    case in_place_would_win:
      return "An offload would win if the program kept its data in the device's shared buffers "
             "(--in-place)";
    case pace_on_other_paths:
      return "Calls at their real interval, which can change the winner, were timed only on other "
             "paths";
    case offload_wins_at_pace:
      return "At the real call interval, though not in a hot loop, an offload is faster";
    case cpu_wins_at_pace:
      return "At the real call interval, though not in a hot loop, the CPU is faster";
    case pace_undoes_winner:
      return fmt::format(
          "Caches and clocks cool between calls, and the winner of a hot loop does not hold: at "
          "the real call interval the CPU takes {} and offloading {}, against {} and {}",
          time(0), time(1), time(2), time(3));
    case only_a_mix_pays:
      return fmt::format(
          "The work takes {} in place of the CPU's {} where only some layers are offloaded",
          time(0), time(1));
    case network_undoes_winner:
      return "Call by call, the winner of the layers' totals does not hold where they run as a "
             "network";
    case only_round_trips_timed:
      return "The GPU was timed only with a round trip for each layer. With all layers kept on it, "
             "it may win and hold far more streams; a full 'breakeven run' measures that";
    case hot_loops_only:
      return fmt::format(
          "This profile has only times of hot loops, with one matrix in the caches. A program "
          "that goes through {} of weights can take several times as long on the CPU; a new "
          "'breakeven run' measures that",
          bytes(0));
    case derived_shapes:
      return "Its shapes come from the training and export code, and any densities are training "
             "targets";
    case networks_not_timed:
      return fmt::format(
          "No network of {} weights was timed, so these times are built from its single layers; "
          "'breakeven run --workload' times one",
          finding.format->name);
    case network_refused:
      return "It has no time as a network: " + names.at(0);
    case exceeds_host:
      return fmt::format("Its {} of weights and its vectors do not fit the host's {} of memory",
                         bytes(0), bytes(1));
    case exceeds_device:
      return fmt::format(
          "It does not fit the device: it has {} of weights and its vectors, and the device has "
          "{}, "
          "in buffers of at most {}",
          bytes(0), bytes(1), bytes(2));
    case exceeds_any_device:
      return fmt::format(
          "With {} of weights and its vectors it is taken not to fit the device. This profile does "
          "not record the device's memory, so {} is assumed",
          bytes(0), bytes(1));
  }
  return "";
}

}  // namespace

std::vector<std::string> findings_text(const Findings& findings) {
  std::vector<std::string> sentences;
  for (const Finding& finding : findings) {
    std::string& text = sentences.emplace_back(finding_text(finding));
    if (!finding.layers.empty()) text += fmt::format(" ({})", list_text(finding.layers));
    if (!text.ends_with('.')) text += '.';
  }
  return sentences;
}

}  // namespace breakeven
