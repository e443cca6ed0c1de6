#pragma once

#include "tests/support/script.h"

/// Models and optimizers that allocate and free as PyTorch's do.
namespace tidemark::test {

using Tensor = Script::Tensor;
using Tensors = std::vector<Tensor>;

/// A file of PyTorch's, by its path within the package.
std::string inTorch(std::string_view path);

struct Output {
  Tensor value;
  /// What is saved for backward, by layer; empty under no_grad().
  Tensors graph;
};

class Network {
 public:
  /// Moves `layers` layers, whose code is in `file`, to the device.
  Network(Script& script, std::string file, int layers, Bytes width);

  /// `cache` is a KV cache, which each layer replaces with a longer one.
  Output forward(const Tensor& input, bool forTraining = true, Tensors* cache = nullptr);
  void backward(Output& output);
  void zeroGrad();

  Tensors parameters;
  Tensors gradients;
  /// Casts each weight before it is used.
  bool autocast = false;

 private:
  Script& script_;
  std::string file_;
};

class Optimizer {
 public:
  enum class Kind : std::uint8_t { Adam, FusedAdam, Momentum, Sgd };

  Optimizer(Script& script, Network& network, Kind kind) : script_(script), network_(network), kind_(kind) {}

  void step(const std::function<void()>& closure = {});

 private:
  Script& script_;
  Network& network_;
  Kind kind_;
  Tensors state_;
};

}  // namespace tidemark::test
