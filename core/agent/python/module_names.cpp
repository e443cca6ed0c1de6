#include "core/agent/python/module_names.h"

#include "core/agent/python/module_tree.h"
#include "core/model/limits.h"

namespace tidemark::agent {

const PyObject* ModuleNames::describe(const Object& module) {
  if (isReplica(module)) {
    const auto original = originals_.find(lineageOf(module));
    return original == originals_.end() ? nullptr : original->second;
  }
  define(module);  // hidden, unless it gets a name below
  // Losses and transforms stand alone, but an attach can land on any layer of a model.
  const Object root = searches_ == 0 || hasParameters(module) ? findRoot(module) : module;
  Seen seen;
  if (hasParameters(root)) {
    defineTree(root, nullptr, nameRoot(unwrap(root).back()), 0, seen);
  } else if (!root.isA(importedModule("torch.fx").field("GraphModule").get())) {  // the compiler makes those
    defineTree(root, nullptr, classNameOf(root), 0, seen);
  }
  return module.get();
}

void ModuleNames::forget(const PyObject* reference) {
  const auto found = watched_.find(reference);
  if (found == watched_.end()) return;
  const Watched watched = std::move(found->second);
  watched_.erase(found);
  defined_.erase(watched.module);
  if (const auto original = originals_.find(watched.lineage);
      original != originals_.end() && original->second == watched.module)
    originals_.erase(original);
  if (const auto root = roots_.find(watched.module); root != roots_.end()) {
    if (root->second.className.empty()) {
      plainNameTaken_ = false;
    } else {
      numbers_[root->second.className].free.insert(root->second.number);
    }
    roots_.erase(root);
  }
  withRecorder([&](Recorder& recorder) { recorder.forgetModule(watched.module); });
}

/// A trainer may call only parts of its model, so the heap is searched for the whole.
Object ModuleNames::findRoot(Object module) {
  constexpr std::size_t kFreeSearches = 16;
  const auto began = std::chrono::steady_clock::now();
  if (searches_ >= kFreeSearches && began < nextSearch_) return module;  // modules are being made in the loop
  const std::vector<Object> found = instancesOf({classes_.module, classes_.optimizer});
  HashMap<const PyObject*, const Object*> parents;
  bool hasOptimizer = false;
  for (const Object& each : found) {
    hasOptimizer |= each.isA(classes_.optimizer);
    for (const auto& [name, child] : childrenOf(each)) parents[child.get()] = &each;
  }
  for (auto parent = parents.find(module.get()); parent != parents.end();
       parent = parents.find(module.get())) {
    module = *parent->second;
    parents.erase(parent);  // a module may hold the one that holds it
  }
  if (hasOptimizer) withRecorder([](Recorder& recorder) { recorder.ring.write(live::HasOptimizer{}); });
  ++searches_;
  nextSearch_ = began + 100 * (std::chrono::steady_clock::now() - began);
  return module;
}

std::string ModuleNames::nameRoot(const Object& root) {
  if (const auto known = roots_.find(root.get()); known != roots_.end()) return known->second.text();
  RootName name;
  if (std::exchange(plainNameTaken_, true)) {
    name.className = classNameOf(root);
    Numbers& numbers = numbers_[name.className];
    name.number =
        numbers.free.empty() ? ++numbers.highest : numbers.free.extract(numbers.free.begin()).value();
  }
  return roots_.emplace(root.get(), name).first->second.text();
}

void ModuleNames::defineTree(const Object& module, const PyObject* parent, const std::string& name,
                             std::size_t depth, Seen& seen) {
  const std::vector<Object> layers = unwrap(module);
  const Object& inner = layers.back();
  if (depth > limits::kModuleDepth || !seen.insert(inner.get()).second) return;
  const std::optional<live::Field> bytes = adoptParameters(layers, seen);
  const std::string className = classNameOf(inner);
  // A wrapper shares the row of what it wraps. But DataParallel's call would count again in its replicas'.
  for (const Object& layer : layers)
    define(layer, parent, name, isDataParallel(layer) ? "" : className, bytes);
  nameTensorsOf(classes_, inner);
  for (const auto& [key, child] : childrenOf(inner)) {
    // A model keeps its names when something wraps it later, as torch.export does.
    if (!roots_.contains(child.get()))
      defineTree(child, inner.get(), name.empty() ? key : std::string(name).append(".").append(key),
                 depth + 1, seen);
  }
}

std::optional<live::Field> ModuleNames::adoptParameters(const std::vector<Object>& layers, Seen& seen) const {
  if (!classes_.readsTensors) return std::nullopt;
  const TorchApi& torch = TorchApi::get();
  live::Field bytes = 0;
  for (const Object& layer : layers) {
    for (const Object& parameter : parametersOf(layer)) {
      const std::optional<Tensor> local = classes_.localTensorOf(parameter);
      if (!local || !seen.insert(parameter.get()).second) continue;
      adopt(*local, live::Parameter);
      bytes += torch.bytesOf(*local);
      // Safe here, on the thread that calls the model.
      const Tensor gradient = torch.gradientOf(torch.tensorOf(parameter.get()));
      adopt(classes_.localTensorOf(Object::borrowed(torch.pyObjectOf(gradient))).value_or(gradient),
            live::Gradient);
    }
  }
  return bytes;
}

void ModuleNames::define(const Object& module, const PyObject* parent, std::string_view name,
                         std::string_view className, std::optional<live::Field> parameterBytes) {
  if (!defined_.contains(module.get())) {
    const Object reference = Object::owned(python().newWeakReference(module.get(), onDeath_.get()));
    if (!reference) return;
    const void* lineage = lineageOf(module);
    defined_.insert(module.get());
    watched_[reference.get()] = {reference, module.get(), lineage};
    originals_[lineage] = module.get();
  }
  withRecorder([&](Recorder& recorder) {
    recorder.defineModule(module.get(), parent, name, className, parameterBytes);
  });
}

}  // namespace tidemark::agent
