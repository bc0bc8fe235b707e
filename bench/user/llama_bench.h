// llama.cpp as a source of times: weights left on the host, against uploading them for each batch.
#pragma once

#include "bench/supervise/results_log.h"
#include "bench/user/size_sweep.h"

namespace breakeven {

struct LlamaRequest {
  std::string program;
  std::string model;
  /// The user's own, such as -ngl 20.
  std::vector<std::string> flags;
  /// Of the cases.
  std::string name;
  /// The tokens of a micro-batch.
  SizeRange range;
  bool quick = false;
};

/// Throws InputError for a size or a flag that would spoil the comparison.
void check_llama_request(const LlamaRequest& request);

/// Starts llama-bench once for the range and, unless `quick`, again near the crossings until they
/// stay put. The log gets the times, and the threshold to set. False after a failure or Ctrl-C,
/// which has been told.
bool time_llama(const LlamaRequest& request, ResultsLog& log);

}  // namespace breakeven
