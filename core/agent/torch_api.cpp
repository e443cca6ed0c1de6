#include "core/agent/torch_api.h"

#include <charconv>
#include <map>

#include "core/agent/loaded_objects.h"
#include "core/agent/python_api.h"

namespace tidemark::agent {
namespace {

template <class Text>
std::string versionFrom(const Libraries& libraries, const char* getBuildOptions) {
  const std::map<Text, Text>* (*options)() = nullptr;
  if (!libraries.find(getBuildOptions, options)) return {};
  for (const auto& [key, value] : *options()) {
    if (std::string_view(key) == "TORCH_VERSION") return value;
  }
  return {};
}

}  // namespace

const TorchApi& TorchApi::get() {
  static const TorchApi* const api = new TorchApi;
  return *api;
}

TorchApi::TorchApi() {
  const Libraries libraries;
  version = versionFrom<std::string>(libraries, "_ZN6caffe215GetBuildOptionsB5cxx11Ev");
  // Wheels up to 2.6 use the old ABI, in which a string is a pointer to its characters.
  if (version.empty()) version = versionFrom<const char*>(libraries, "_ZN6caffe215GetBuildOptionsEv");
  undefined_ = libraries.findVariable("_ZN3c1019UndefinedTensorImpl10_singletonE");
  const bool complete = version.size() > 2 && undefined_ &&
                        libraries.find("_ZNK2at10TensorBase7is_leafEv", isLeaf_) &&
                        libraries.find("_ZNK2at10TensorBase7is_viewEv", isView_) &&
                        libraries.find("_ZNK2at10TensorBase5_baseEv", base_) &&
                        libraries.find("_ZNK3c1010TensorImpl13requires_gradEv", requiresGrad_) &&
                        libraries.find("_ZN3c104impl20TorchDispatchModeTLS9stack_lenEv", dispatchModes_);
  if (!complete) return;
  int minor = 0;
  std::from_chars(version.data() + 2, version.data() + version.size(), minor);
  layout = torchLayoutOf(version[0] - '0', minor);
}

Storage TorchApi::storageOf(const Tensor& tensor) {
  const auto* storage = fieldOf<const void*>(tensor.impl, TorchLayout::kTensorStorage);
  const auto word = [&](std::size_t at) { return fieldOf<std::uint64_t>(storage, at); };
  if (!storage || word(TorchLayout::kStorageData) == 0) return {};
  return {word(TorchLayout::kStorageData), word(TorchLayout::kStorageBytes),
          fieldOf<TorchDevice>(storage, TorchLayout::kStorageDevice),
          word(TorchLayout::kStorageContext) == word(TorchLayout::kStorageData)};
}

std::uint64_t TorchApi::bytesOf(const Tensor& tensor) const {
  const auto type = fieldOf<std::uint16_t>(tensor.impl, layout->tensorType);
  const std::uint64_t elements =
      std::max<std::int64_t>(0, fieldOf<std::int64_t>(tensor.impl, layout->tensorElements));
  return elements * TorchLayout::elementBytes(type);
}

const char* TorchApi::pyObjectOf(const Tensor& tensor) const {
  const auto* tagged = fieldOf<const char*>(tensor.impl, layout->tensorPyObject);
  return tagged - (reinterpret_cast<std::uintptr_t>(tagged) & 1);
}

bool TorchApi::isParameter(const Tensor& tensor) const {
  const void* type = parameterClass;
  if (!type) return requiresGrad_(tensor.impl) && isLeaf_(&tensor);
  const char* object = pyObjectOf(tensor);
  return object && PythonApi::get()->isSubtype(fieldOf<const void*>(object, PythonLayout::kObjectType), type);
}

bool TorchApi::viewsParameter(const Tensor& tensor) const {
  return isView_(&tensor) && isParameter(*base_(&tensor));
}

bool TorchApi::isFake(const Tensor& tensor) const {
  return storageOf(tensor).data == 0 && dispatchModes_() > 0;
}

std::int64_t TorchApi::holdersOf(const Tensor& tensor) const {
  const auto* storage = fieldOf<const void*>(tensor.impl, TorchLayout::kTensorStorage);
  std::int64_t holders = storage ? fieldOf<std::uint32_t>(storage, TorchLayout::kReferences) : 0;
  if (const char* object = pyObjectOf(tensor); object && parameterClass) {
    const bool heldByTensor =
        layout->tensorHoldsPyObject || (fieldOf<std::uintptr_t>(tensor.impl, layout->tensorPyObject) & 1);
    holders += fieldOf<std::uint32_t>(object, 0) - std::int64_t{heldByTensor};
  }
  return holders;
}

}  // namespace tidemark::agent
