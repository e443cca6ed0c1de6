// The eight layers of timed_trainer.py, in LibTorch. For each line of input, it trains a little and prints
// the time of a step. Its argument is the batch size.

#include <ATen/Parallel.h>
#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/linear.h>
#include <torch/nn/modules/normalization.h>
#include <torch/optim/adam.h>

#include <chrono>
#include <iostream>

int main(int argc, char** argv) try {
  constexpr int kLayers = 8;
  constexpr int kSteps = 10;
  constexpr std::int64_t kWidth = 128;
  const std::int64_t batch = argc > 1 ? std::stol(argv[1]) : 64;
  at::set_num_threads(1);
  torch::nn::Sequential model;
  for (int i = 0; i < kLayers; ++i) {
    model->push_back(torch::nn::Linear(kWidth, kWidth));
    model->push_back(torch::nn::LayerNorm(torch::nn::LayerNormOptions({kWidth})));
    model->push_back(torch::nn::GELU());
  }
  torch::optim::Adam optimizer(model->parameters());

  for (std::string line; std::getline(std::cin, line);) {
    std::chrono::steady_clock::time_point start;
    for (int step = 0; step <= kSteps; ++step) {
      // The first is not timed, since the other trainers have emptied the processor's caches.
      if (step == 1) start = std::chrono::steady_clock::now();
      model->forward(torch::randn({batch, kWidth})).square().mean().backward();
      optimizer.step();
      optimizer.zero_grad();
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::cout << taken.count() / kSteps << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
