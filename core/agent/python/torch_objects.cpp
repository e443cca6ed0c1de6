#include "core/agent/python/torch_objects.h"

namespace tidemark::agent {
namespace {

/// Some optimizers keep lists or dicts of tensors for each parameter.
void adoptWithin(const TorchClasses& classes, const Object& container, live::Purpose purpose, int levels) {
  for (const Object& element : container.elements()) {
    if (const std::optional<Tensor> tensor = classes.localTensorOf(element)) adopt(*tensor, purpose);
    if (levels > 1) adoptWithin(classes, element, purpose, levels - 1);
  }
}

}  // namespace

std::optional<TorchClasses> TorchClasses::find() {
  const Object torch = importedModule("torch");
  if (torch.field("__spec__").field("_initializing").get() == python().yes) return std::nullopt;
  TorchClasses classes{torch.field("Tensor").get(), importedModule("torch.nn").field("Parameter").get(),
                       importedModule("torch.nn").field("Module").get(),
                       importedModule("torch.optim").field("Optimizer").get()};
  if (!classes.tensor || !classes.parameter || !classes.module) return std::nullopt;
  classes.readsTensors = TorchApi::get().meetPython(classes.parameter);
  return classes;
}

std::optional<Tensor> TorchClasses::localTensorOf(const Object& object) const {
  if (!readsTensors || !object.isA(tensor)) return std::nullopt;
  const Tensor whole = TorchApi::get().tensorOf(object.get());
  if (!whole.impl) return std::nullopt;  // the collector has cleared it
  if (TorchApi::storageOf(whole).data != 0) return whole;
  const Object shard = object.attribute("_local_tensor");
  return shard.isA(tensor) ? TorchApi::get().tensorOf(shard.get()) : whole;
}

void adopt(const Tensor& tensor, live::Purpose purpose) {
  const Storage storage = TorchApi::storageOf(tensor);
  if (!storage.isRecorded()) return;
  withRecorder([&](Recorder& recorder) {
    if (purpose == live::Parameter) recorder.markParameterStorage(storage.data);
    // The CUDA allocator lists its own blocks; those only get a purpose here.
    const bool sized = storage.device.type == TorchDevice::kCpu && storage.ownsData;
    recorder.ring.write(
        live::OlderBlock{{storage.device.code(), storage.data, sized ? storage.bytes : 0}, purpose});
  });
}

void nameTensorsOf(const TorchClasses& classes, const Object& module) {
  std::optional<std::string> owner;
  withRecorder([&](Recorder& recorder) { owner = recorder.nameOfModule(module.get()); });
  if (!owner) return;
  for (const auto& [table, purpose] :
       {std::pair("_parameters", live::Parameter), {"_buffers", live::NoPurpose}}) {
    for (const auto& [key, value] : module.field(table).items()) {
      const std::optional<Tensor> tensor = classes.localTensorOf(value);
      if (!tensor) continue;
      const std::string name = (owner->empty() ? "" : *owner + ".").append(key.text());
      withRecorder([&](Recorder& recorder) { recorder.identities.name(*tensor, name, purpose); });
    }
  }
}

void adoptAllTensors(const TorchClasses& classes) {
  const std::vector<Object> found = instancesOf({classes.tensor, classes.optimizer});
  for (const Object& object : found) {
    if (const std::optional<Tensor> tensor = classes.localTensorOf(object))
      adopt(*tensor, object.isA(classes.parameter) ? live::Parameter : live::NoPurpose);
  }
  for (const Object& object : found) {
    if (!object.isA(classes.optimizer)) continue;
    // A sharded parameter is no instance of Parameter, so it is known by its optimizer.
    for (const Object& group : object.field("param_groups").elements())
      adoptWithin(classes, group.item("params"), live::Parameter, 1);
    constexpr int kLevels = 4;
    adoptWithin(classes, object.field("state"), live::OptimizerState, kLevels);
  }
}

}  // namespace tidemark::agent
