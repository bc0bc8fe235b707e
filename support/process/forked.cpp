#include "support/process/forked.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "breakeven/error.h"
#include "support/process/interrupt.h"

namespace breakeven {
namespace {

using Tag = Parent::Tag;

int work_and_tell(const std::function<int(const Parent&)>& work, const Parent& parent) try {
  dup2(STDERR_FILENO, STDOUT_FILENO);
  const int status = work(parent);
  std::fflush(stdout);
  parent.tell(Tag::returned, std::to_string(status));
  return 0;
} catch (const std::exception& error) {
  std::fflush(stdout);
  const bool is_input = dynamic_cast<const InputError*>(&error) != nullptr;
  parent.tell(is_input ? Tag::input_error : Tag::other_error, error.what());
  return 0;
}

}  // namespace

ForkedOutcome run_forked(const std::function<int(const Parent&)>& work, double usual_hang_seconds,
                         const std::function<void(const std::string&)>& receive) {
  const double patience = hang_seconds(usual_hang_seconds);
  const InterruptCatcher interrupt;
  Child child([&](Channel& channel) { return work_and_tell(work, Parent{channel}); });
  ForkedOutcome outcome;
  for (int silent_polls = 0;
       silent_polls * poll_seconds < patience && !child.ended() && !interrupt.caught();) {
    const auto message = child.poll();
    silent_polls = message ? 0 : silent_polls + 1;
    if (!message) continue;
    const std::string text = message->substr(1);
    const auto tag = static_cast<Tag>(message->front());
    if (tag == Tag::input_error) throw InputError(text);
    if (tag == Tag::other_error) throw DeviceError(text);
    if (tag == Tag::step) outcome.step = text;
    if (tag == Tag::output && receive) receive(text);
    if (tag == Tag::output && !receive) outcome.output += text;
    if (tag != Tag::returned) continue;
    outcome.status = std::stoi(text);
    return outcome;
  }
  outcome.death =
      child.ended() ? child.cause_of_end() : fmt::format("hung (no answer for {:g} s)", patience);
  outcome.interrupted = interrupt.caught();
  if (child.ended()) outcome.exit_status = child.exit_status();
  if (outcome.interrupted) outcome.death = "was interrupted";
  return outcome;
}

}  // namespace breakeven
