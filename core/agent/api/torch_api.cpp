#include "core/agent/api/torch_api.h"

#include <charconv>

namespace tidemark::agent {
namespace {

std::atomic<TorchApi*> loaded = nullptr;

template <class Text>
std::string versionIn(const std::map<Text, Text>& options) {
  for (const auto& [key, value] : options) {
    if (std::string_view(key) == "TORCH_VERSION") return value;
  }
  return {};
}

}  // namespace

void TorchApi::load(const Libraries& libraries) {
  if (!loaded) loaded = new TorchApi(libraries);
}

TorchApi& TorchApi::get() {
  return *loaded.load(std::memory_order_acquire);
}

TorchApi::TorchApi(const Libraries& libraries) : probe_(libraries) {
  if (!libraries.find("_ZN6caffe215GetBuildOptionsB5cxx11Ev", buildOptions_))
    libraries.find("_ZN6caffe215GetBuildOptionsEv", oldBuildOptions_);
  // Older releases take the tensor by value, which the caller passes in the same way.
  if (PythonApi::get() && !libraries.find("_Z16THPVariable_WrapRKN2at10TensorBaseE", wrapInPython_))
    libraries.find("_Z16THPVariable_WrapN2at10TensorBaseE", wrapInPython_);
  undefined_ = libraries.findVariable("_ZN3c1019UndefinedTensorImpl10_singletonE");
  complete_ = undefined_ && libraries.find("_ZNK2at10TensorBase7is_leafEv", isLeaf_) &&
              libraries.find("_ZNK2at10TensorBase7is_viewEv", isView_) &&
              libraries.find("_ZNK2at10TensorBase5_baseEv", base_) &&
              libraries.find("_ZNK3c1010TensorImpl4gradEv", gradient_) &&
              libraries.find("_ZNK3c1010TensorImpl13requires_gradEv", requiresGrad_) &&
              libraries.find("_ZN3c104impl20TorchDispatchModeTLS9stack_lenEv", dispatchModes_);
}

void TorchApi::identify() {
  if (std::exchange(identified_, true)) return;
  if (buildOptions_) version = versionIn(*buildOptions_());
  if (oldBuildOptions_) version = versionIn(*oldBuildOptions_());
  std::pair<int, int> number;
  const char* end = version.data() + version.size();
  std::from_chars(std::min(std::from_chars(version.data(), end, number.first).ptr + 1, end), end,
                  number.second);
  mayBeKnown = number >= std::pair(2, TorchLayout::kFirstMinor);
  if (!mayBeKnown) return;
  isChecked = number <= std::pair(2, TorchLayout::kLastCheckedMinor);
  if (complete_) layout = probe_.findTensorLayout();
  knowsScopeCallbacks = probe_.scopeCallbackFits();
}

bool TorchApi::meetPython(const PyObject* parameterClass) {
  if (!layout || !wrapInPython_) return parameterClass_ != nullptr;
  const Tensor tensor = *probe_.knownTensor();
  // Destroying it would let go of the GIL, so it is kept, but where gc.get_objects() does not list it.
  PyObject* object = std::exchange(wrapInPython_, nullptr)(probe_.knownTensor());
  if (!object) {
    PythonApi::get()->clearError();
    return false;
  }
  PythonApi::get()->hideFromCollector(object);
  for (const std::size_t offset : TorchLayout::kObjectTensor) {
    if (fieldOf<const void*>(object, offset) == tensor.impl) objectTensor_ = offset;
  }
  if (objectTensor_ == 0 || pyObjectOf(tensor) != object) return false;
  tensorHoldsPyObject_ = fieldOf<std::uint32_t>(object, 0) > 1;
  parameterClass_ = parameterClass;
  return true;
}

Storage TorchApi::storageOf(const Tensor& tensor) {
  return storageAt(fieldOf<const void*>(tensor.impl, TorchLayout::kTensorStorage));
}

Storage TorchApi::storageAt(const void* storage) {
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

PyObject* TorchApi::pyObjectOf(const Tensor& tensor) const {
  auto* tagged = fieldOf<char*>(tensor.impl, layout->tensorPyObject);
  return reinterpret_cast<PyObject*>(tagged - (reinterpret_cast<std::uintptr_t>(tagged) & 1));
}

bool TorchApi::isParameter(const Tensor& tensor) const {
  const void* type = parameterClass_;
  if (!type) return requiresGrad_(tensor.impl) && isLeaf_(&tensor);
  const PyObject* object = pyObjectOf(tensor);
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
  if (const PyObject* object = pyObjectOf(tensor); object && parameterClass_) {
    const bool heldByTensor =
        tensorHoldsPyObject_ || (fieldOf<std::uintptr_t>(tensor.impl, layout->tensorPyObject) & 1);
    holders += fieldOf<std::uint32_t>(object, 0) - std::int64_t{heldByTensor};
  }
  return holders;
}

}  // namespace tidemark::agent
