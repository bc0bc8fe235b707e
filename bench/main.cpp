#include "bench/timing/program.h"
#include "kernels/peers/peers.h"

int main(int argc, char** argv) {
  return breakeven::bench_main(argc, argv, breakeven::catalog_with_peers());
}
