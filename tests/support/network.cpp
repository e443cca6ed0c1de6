#include "tests/support/network.h"

namespace tidemark::test {

std::string inTorch(std::string_view path) {
  return "/env/lib/python3.12/site-packages/torch/" + std::string(path);
}

Network::Network(Script& script, std::string file, int layers, Bytes width)
    : gradients(layers), script_(script), file_(std::move(file)) {
  const auto moving = script.call(inTorch("nn/modules/module.py"), "_apply", 930);
  for (int layer = 0; layer < layers; ++layer)
    parameters.push_back(script.tensor(width * (1 + (layer % 3)), Category::Parameters));
}

Output Network::forward(const Tensor& input, bool forTraining, Tensors* cache) {
  const auto module = script_.call(inTorch("nn/modules/module.py"), "_call_impl", 1790);
  const auto model = script_.call(file_, "forward", 10);
  const Category kept = forTraining ? Category::Activations : Category::Temporaries;
  Output output{script_.tensor(*input * 4, kept)};
  for (std::size_t layer = 0; layer < parameters.size(); ++layer) {
    script_.line(12);
    const auto child = script_.call(inTorch("nn/modules/module.py"), "_call_impl", 1790);
    const auto block = script_.call(file_, "forward", 30);
    if (forTraining) output.graph.push_back(output.value);
    if (autocast) output.graph.push_back(script_.tensor(*parameters[layer] / 2, kept));
    script_.line(31);
    const Tensor scratch = script_.tensor(*input * 3, Category::Temporaries);
    script_.line(32);
    if (cache) cache->at(layer) = script_.tensor(*input + (cache->at(layer) ? *cache->at(layer) : 0));
    script_.line(33);
    if (forTraining) output.graph.push_back(script_.tensor(*input * 2, kept));
    script_.line(34);
    output.value = script_.tensor(*input * 4, kept);
  }
  if (forTraining) output.graph.push_back(output.value);
  script_.line(14);
  output.value = script_.tensor(*input * 8, kept);
  return output;
}

void Network::backward(Output& output) {
  const auto tensor = script_.call(inTorch("_tensor.py"), "backward", 630);
  const auto engine = script_.call(inTorch("autograd/__init__.py"), "backward", 350);
  const Tensor seed = script_.tensor(4, Category::Temporaries);
  const auto thread = script_.autogradThread();
  Tensor incoming = script_.tensor(*output.value, Category::Temporaries);
  const std::size_t savedPerLayer = output.graph.size() / parameters.size();
  for (std::size_t layer = parameters.size(); layer-- > 0;) {
    incoming = script_.tensor(*output.graph.back(), Category::Temporaries);
    // A gradient that is there already is added to in place.
    const Tensor gradient =
        script_.tensor(*parameters[layer], gradients[layer] ? Category::Temporaries : Category::Gradients);
    if (!gradients[layer]) gradients[layer] = gradient;
    output.graph.resize(layer * savedPerLayer);
  }
}

void Network::zeroGrad() {
  const auto zeroing = script_.call(inTorch("optim/optimizer.py"), "zero_grad", 1035);
  std::ranges::fill(gradients, nullptr);
}

void Optimizer::step(const std::function<void()>& closure) {
  const auto scope = script_.annotate("Optimizer.step#Some.step");
  const auto wrapper = script_.call(inTorch("optim/optimizer.py"), "wrapper", 520);
  const bool adam = kind_ <= Kind::FusedAdam;
  const std::string file = inTorch(adam ? "optim/adam.py" : "optim/sgd.py");
  const auto step = script_.call(file, "step", 220);
  if (closure) closure();
  script_.line(240);
  if (state_.empty() && kind_ != Kind::Sgd) {
    const auto making = script_.call(file, adam ? "_init_group" : "_multi_tensor_sgd", 180);
    for (const Tensor& parameter : network_.parameters) {
      for (int i = 0; i < (adam ? 2 : 1); ++i)
        state_.push_back(script_.tensor(*parameter, Category::OptimizerState));
    }
  }
  if (kind_ != Kind::Adam) return;
  const auto updating = script_.call(file, "_multi_tensor_adam", 770);
  Tensors roots;
  for (const Tensor& parameter : network_.parameters)
    roots.push_back(script_.tensor(*parameter, Category::Temporaries));
}

}  // namespace tidemark::test
