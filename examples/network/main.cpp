// Runs a small network of four layers for 1 stream and for 256, each as a profile advises.
#include <breakeven/network_plan.h>

#include <iostream>
#include <vector>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: network PROFILE.json\n";
    return 2;
  }
  try {
    using breakeven::Activation;
    using breakeven::Shape;
    const auto profile = breakeven::Profile::load(argv[1]);

    // Rows are outputs and cols are inputs. The weights are stored column by column.
    const std::vector<float> first(Shape::dense(1024, 256).weight_floats(), 1.0F / 256);
    const std::vector<float> hidden(Shape::dense(1024, 1024).weight_floats(), 1.0F / 1024);
    const std::vector<float> last(Shape::dense(10, 1024).weight_floats(), 1.0F / 1024);
    const std::vector<float> bias(1024, 0.5F);
    const std::vector<breakeven::NetworkLayer> layers = {
        {{Shape::dense(1024, 256), first.data()}, bias.data(), Activation::relu},
        {{Shape::dense(1024, 1024), hidden.data()}, bias.data(), Activation::relu},
        {{Shape::dense(1024, 1024), hidden.data()}, bias.data(), Activation::relu},
        {{Shape::dense(10, 1024), last.data()}}};

    for (const std::size_t streams : {1, 256}) {
      breakeven::NetworkPlan plan(profile, layers, static_cast<int>(streams));
      const std::vector<float> x(streams * 256, 2.0F);
      std::vector<float> out(streams * 10);
      plan.run(out.data(), x.data());
      std::cout << "streams " << streams << ": ran on " << plan.path() << ", last output "
                << out.back() << '\n';
    }
  } catch (const std::exception& error) {
    std::cerr << "network: " << error.what() << '\n';
    return 1;
  }
}
