#include "core/agent/python/module_tree.h"

#include "core/base/hash_map.h"
#include "core/base/text.h"

namespace tidemark::agent {
namespace {

/// A traced module stands in front of the scripted one that has its contents.
Object contentsOf(const Object& module) {
  const Object scripted = module.field("_actual_script_module");
  return scripted ? scripted : module;
}

}  // namespace

std::vector<std::pair<std::string, Object>> childrenOf(const Object& module) {
  Object table = contentsOf(module).field("_modules");
  if (!table.isA(python().dictType)) table = table.field("_python_modules");  // TorchScript
  std::vector<std::pair<std::string, Object>> children;
  for (auto& [name, child] : table.items()) {
    if (child.get() != python().none) children.emplace_back(name.text(), std::move(child));
  }
  return children;
}

std::vector<Object> parametersOf(const Object& module) {
  const Object table = contentsOf(module).field("_parameters");
  if (table.isA(python().dictType)) return table.elements();
  // TorchScript keeps them in an object of C++.
  std::vector<Object> parameters;
  const Object native = table.field("_c");
  for (const Object& pair :
       Object::owned(native ? python().callMethod(native.get(), "items", nullptr) : nullptr).elements()) {
    if (const std::vector<Object> parts = pair.elements(); !parts.empty()) parameters.push_back(parts.back());
  }
  return parameters;
}

bool hasParameters(const Object& module) {
  HashSet<const PyObject*> seen{module.get()};
  for (std::vector<Object> pending{module}; !pending.empty();) {
    const Object next = std::move(pending.back());
    pending.pop_back();
    if (std::ranges::any_of(parametersOf(next),
                            [](const Object& each) { return each.get() != python().none; }))
      return true;
    for (auto& [name, child] : childrenOf(next)) {
      if (seen.insert(child.get()).second) pending.push_back(std::move(child));
    }
  }
  return false;
}

std::string classNameOf(const Object& module) {
  // FSDP derives a class on the fly.
  const std::vector<Object> bases = module.type().attribute("__bases__").elements();
  return std::string(
      (!bases.empty() && bases.front().name() == "FSDPModule" ? bases.back() : module.type()).name());
}

std::vector<Object> unwrap(const Object& module) {
  constexpr std::size_t kMostWrappers = 16;
  std::vector<Object> layers{module};
  for (std::size_t outer = 0; outer < layers.size() && outer < kMostWrappers; ++outer) {
    const Object table = layers[outer].field("_modules");
    Object inner = isOneOf(layers[outer].type().name(), {"DistributedDataParallel", "DataParallel"})
                       ? table.item("module")
                       : Object();
    for (const char* name : {"_orig_mod", "_fsdp_wrapped_module", "_checkpoint_wrapped_module"}) {
      if (!inner) inner = table.item(name);
    }
    if (inner && inner.get() != python().none) layers.push_back(std::move(inner));
  }
  return layers;
}

bool isDataParallel(const Object& module) {
  return module.type().name() == "DataParallel";
}

bool isReplica(const Object& module) {
  return module.field("_is_replica").get() == python().yes;
}

const void* lineageOf(const Object& module) {
  return module.field("_forward_hooks").get();  // a copy shares this dict
}

}  // namespace tidemark::agent
