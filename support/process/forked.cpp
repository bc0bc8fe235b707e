#include "support/process/forked.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "breakeven/error.h"
#include "support/process/interrupt.h"

namespace breakeven {
namespace {

// The first character of a message.
enum class Tag : char { step, output, returned, input_error, other_error };

void send_tagged(const Channel& channel, Tag tag, std::string_view text) {
  channel.send(static_cast<char>(tag) + std::string(text));
}

int work_and_tell(const std::function<int(const Parent&)>& work, Channel& channel) {
  dup2(STDERR_FILENO, STDOUT_FILENO);
  Tag tag = Tag::returned;
  std::string text;
  try {
    text = std::to_string(work(Parent(channel)));
  } catch (const std::exception& error) {
    tag = dynamic_cast<const InputError*>(&error) != nullptr ? Tag::input_error : Tag::other_error;
    text = error.what();
  }
  std::fflush(stdout);
  send_tagged(channel, tag, text);
  return 0;
}

}  // namespace

void Parent::step(std::string_view name) const { send_tagged(*channel_, Tag::step, name); }
void Parent::send(std::string_view text) const { send_tagged(*channel_, Tag::output, text); }

ForkedOutcome run_forked(const std::function<int(const Parent&)>& work, double usual_hang_seconds,
                         const std::function<void(const std::string&)>& receive) {
  const double patience = hang_seconds(usual_hang_seconds);
  const InterruptCatcher interrupt;
  Child child([&](Channel& channel) { return work_and_tell(work, channel); });
  ForkedOutcome outcome;
  for (int silent_polls = 0;
       silent_polls * poll_seconds < patience && !child.ended() && !interrupt.caught();) {
    const auto message = child.poll();
    silent_polls = message ? 0 : silent_polls + 1;
    if (!message) continue;
    const std::string text = message->substr(1);
    switch (static_cast<Tag>(message->front())) {
      case Tag::step:
        outcome.step = text;
        break;
      case Tag::output:
        if (receive) {
          receive(text);
        } else {
          outcome.output += text;
        }
        break;
      case Tag::returned:
        outcome.status = std::stoi(text);
        return outcome;
      case Tag::input_error:
        throw InputError(text);
      case Tag::other_error:
        throw DeviceError(text);
    }
  }
  outcome.death =
      child.ended() ? child.cause_of_end() : fmt::format("hung (no answer for {:g} s)", patience);
  outcome.interrupted = interrupt.caught();
  if (child.ended()) outcome.exit_status = child.exit_status();
  if (outcome.interrupted) outcome.death = "was interrupted";
  return outcome;
}

}  // namespace breakeven
