// The figures behind each plot, as text that stands without it.
#pragma once

#include <vector>

#include "report/findings.h"
#include "report/markdown.h"

namespace breakeven {

void write_workload_tables(const Findings& findings, Markdown& page);
void write_lpcnet_tables(const Findings& findings, Markdown& page);
void write_crossover_table(const Findings& findings, Markdown& page);
void write_breakdown_table(const Findings& findings, Markdown& page);
void write_sharing_table(const Findings& findings, Markdown& page);
void write_stream_table(const Findings& findings, Markdown& page);
void write_accuracy_table(const Findings& findings, Markdown& page);

/// The machine, what could not run on it, and what the run and the reader left out.
void write_run_tables(const Findings& findings, Markdown& page);

/// A column for each run.
void write_comparison_table(const std::vector<Findings>& runs, Markdown& page);

}  // namespace breakeven
