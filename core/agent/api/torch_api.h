#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <string>

#include "core/agent/api/layout_probe.h"
#include "core/agent/api/python_api.h"
#include "core/wire/records.h"

namespace tidemark::agent {

/// A c10::Device.
struct TorchDevice {
  static constexpr std::int8_t kCpu = 0, kCuda = 1;
  std::int8_t type;
  std::int8_t index;

  live::Field code() const { return type == kCpu ? live::kCpu : index + 1; }
};

struct Storage {
  std::uint64_t data = 0;
  std::uint64_t bytes = 0;
  TorchDevice device{};
  /// False for memory that a tensor only borrows, as from NumPy.
  bool ownsData = false;

  bool isRecorded() const { return data != 0 && device.type <= TorchDevice::kCuda; }
};

/// Reads the tensors of the process's PyTorch. It calls nothing that could throw, warn or copy one.
class TorchApi {
 public:
  /// Looks up its functions, once. See Libraries about locks.
  static void load(const Libraries& libraries);
  static TorchApi& get();
  /// Sets the members below, once. It calls PyTorch.
  void identify();

  std::string version;
  /// Whether it is recent enough that its layouts may be the known ones.
  bool mayBeKnown = false;
  bool knowsScopeCallbacks = false;
  /// Whether it is old enough that no layout has a field that is not known.
  bool isChecked = false;
  bool hasOldAbi() const { return oldBuildOptions_ != nullptr; }
  /// Null if none fits; then nothing below may be used.
  const TorchLayout* layout = nullptr;

  /// Finds how a tensor and its Python object point to each other, and returns whether it did. Needs the GIL.
  bool meetPython(const PyObject* parameterClass);
  /// These need meetPython(). The object is null if Python has not seen the tensor.
  Tensor tensorOf(const PyObject* object) const { return fieldOf<Tensor>(object, objectTensor_); }
  PyObject* pyObjectOf(const Tensor& tensor) const;
  /// It may be undefined. Another thread must not be resetting it.
  Tensor gradientOf(const Tensor& tensor) const { return *gradient_(tensor.impl); }

  static Storage storageOf(const Tensor& tensor);
  /// Of a StorageImpl, which may be null.
  static Storage storageAt(const void* storage);
  std::uint64_t bytesOf(const Tensor& tensor) const;
  bool isDefined(const Tensor& tensor) const { return tensor.impl != undefined_; }
  /// Such as the 0.5 of `x * 0.5`, which saved_tensors_hooks never see.
  bool isNumber(const Tensor& tensor) const {
    return fieldOf<std::uint8_t>(tensor.impl, layout->tensorType + TorchLayout::kFlagsAfterType) >= 0x80;
  }
  /// In C++, any leaf that requires a gradient.
  bool isParameter(const Tensor& tensor) const;
  bool viewsParameter(const Tensor& tensor) const;
  /// Whether operators are only being traced, as while torch.compile works.
  bool isFake(const Tensor& tensor) const;
  /// Rises when something starts to keep the tensor or its storage.
  std::int64_t holdersOf(const Tensor& tensor) const;

 private:
  explicit TorchApi(const Libraries& libraries);

  LayoutProbe probe_;
  bool identified_ = false;
  bool complete_ = false;
  const std::map<std::string, std::string>* (*buildOptions_)() = nullptr;
  /// Wheels up to 2.6 use the old ABI, in which a string is a pointer to its characters.
  const std::map<const char*, const char*>* (*oldBuildOptions_)() = nullptr;
  /// Null once it has been tried.
  PyObject* (*wrapInPython_)(const Tensor*) = nullptr;
  std::size_t objectTensor_ = 0;
  /// Whether a tensor that C++ shares holds a reference to its Python object. If not, the lowest bit of its
  /// pointer to the object says when it does.
  bool tensorHoldsPyObject_ = false;
  /// torch.nn.Parameter. It is set last, since other threads take it as the sign that the above are known.
  std::atomic<const void*> parameterClass_ = nullptr;
  const void* undefined_ = nullptr;
  bool (*isLeaf_)(const Tensor*) = nullptr;
  bool (*isView_)(const Tensor*) = nullptr;
  const Tensor* (*base_)(const Tensor*) = nullptr;
  const Tensor* (*gradient_)(const void*) = nullptr;
  bool (*requiresGrad_)(const void*) = nullptr;
  std::int64_t (*dispatchModes_)() = nullptr;
};

}  // namespace tidemark::agent
