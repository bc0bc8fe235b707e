// cpu_threads: our kernels over the allowed cores.
#pragma once

#include <memory>

#include "breakeven/executor.h"

namespace breakeven {

/// How a product is cut into parts. Parts that share rows and streams add up their results after.
struct Split {
  int rows = 1;
  int cols = 1;  ///< only where `can_split_columns`
  int streams = 1;
  /// Each part is cut further into these pieces, which a thread that is done takes from the others.
  int row_pieces = 1;
  int stream_pieces = 1;
};

/// The split into at most `threads` parts that moves the least data to each core.
Split choose_split(const Shape& shape, int threads);

/// Whether a call after an idle gap wakes the workers, or runs on one core.
enum class Wake { always, if_busy };

/// Splits the product so, or into fewer parts where it is too small for that.
std::unique_ptr<Executor> make_split_executor(const Matrix& matrix, const Split& split, Wake wake);

/// Times a few thread counts, one included, once for each shape, and keeps the fastest.
/// `most_threads` is 0 for all.
std::unique_ptr<Executor> make_threads_executor(const Matrix& matrix, int most_threads = 0);

}  // namespace breakeven
