// A small LibTorch trainer. With --leak, it keeps a tensor from every step.
//
//   tidemark run -o run.tidemark -- ./example_trainer --leak [--steps N] [--pause MILLISECONDS]

#include <tidemark/tidemark.h>
#include <torch/nn/modules/linear.h>
#include <torch/optim/adam.h>

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <thread>

constexpr std::int64_t kWidth = 128;
constexpr std::int64_t kBatch = 256;

struct BlockImpl : torch::nn::Module {
  torch::Tensor forward(const torch::Tensor& x) {
    const tidemark::ModuleScope scope(*this);
    return x + tidemark::call(down, torch::gelu(tidemark::call(up, x)));
  }

  torch::nn::Linear up = register_module("up", torch::nn::Linear(kWidth, 4 * kWidth));
  torch::nn::Linear down = register_module("down", torch::nn::Linear(4 * kWidth, kWidth));
};
TORCH_MODULE(Block);

struct Network : torch::nn::Module {
  torch::Tensor forward(const torch::Tensor& x) {
    const tidemark::ModuleScope scope(*this);
    return second->forward(first->forward(x));
  }

  Block first = register_module("first", Block());
  Block second = register_module("second", Block());
};

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  const auto number = [&](const char* option, int otherwise) {
    const auto found = std::find(words.begin(), words.end() - 1, option);
    return found == words.end() - 1 ? otherwise : std::stoi(found[1]);
  };
  const bool leaks = std::count(words.begin(), words.end(), "--leak") > 0;

  torch::manual_seed(0);
  Network network;
  torch::optim::Adam optimizer(network.parameters());
  std::vector<torch::Tensor> errors;
  for (int step = 0; step < number("--steps", 20); ++step) {
    const torch::Tensor input = torch::randn({kBatch, kWidth});
    const torch::Tensor output = network.forward(input);
    const torch::Tensor loss = torch::mse_loss(output, input.flip(1));
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
    {
      const tidemark::PhaseScope phase("metrics");
      if (leaks) errors.push_back(output.detach() - input);  // the leak
      std::cout << "step " << step << " loss " << std::setprecision(9) << loss.item<float>() << '\n'
                << std::flush;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(number("--pause", 0)));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
