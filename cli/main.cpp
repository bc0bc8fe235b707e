#include "cli/command.h"

int main(int argc, char** argv) {
  using namespace breakeven;
  const auto declare = [](Command program) {
    for (const auto add : {add_run, add_fit, add_advise, add_validate, add_report, add_export,
                           add_layers, add_ratios, add_devices, add_check_kernel, add_time_kernel,
                           add_time_model, add_time_python, add_crossover, add_soak}) {
      add(program);
    }
  };
  return run_command_line(
      "breakeven", "Would a GPU beat the CPU on your matrix-vector work, once copies are paid for?",
      {"breakeven run --quick", "breakeven advise --rows 1152 --cols 128",
       "breakeven advise --workload lpcnet --streams 256"},
      argc, argv, declare);
}
