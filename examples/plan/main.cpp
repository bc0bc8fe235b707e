// Runs one layer for 1 stream and for 256, each on the path that a profile advises.
#include <breakeven/advice.h>
#include <breakeven/plan.h>

#include <iostream>
#include <vector>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: plan PROFILE.json\n";
    return 2;
  }
  try {
    const auto profile = breakeven::Profile::load(argv[1]);
    const auto layer = breakeven::Shape::dense(1152, 128);
    const std::vector<float> weights(layer.weight_floats(), 0.5F);

    for (const int streams : {1, 256}) {
      const breakeven::Shape shape = layer.with_batch(streams);
      breakeven::Plan plan(profile, {shape, weights.data()});

      const std::vector<float> x(shape.input_floats(), 2.0F);
      std::vector<float> out(shape.output_floats());
      for (int call = 0; call < 10; ++call) plan.run(out.data(), x.data());

      std::cout << shape.text() << ": verdict " << name_of(advise(profile, shape).verdict)
                << ", ran on " << plan.path() << ", last output " << out.back() << '\n';
    }
  } catch (const std::exception& error) {
    std::cerr << "plan: " << error.what() << '\n';
    return 1;
  }
}
