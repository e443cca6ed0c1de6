#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "core/agent/layouts.h"
#include "core/agent/records.h"

namespace tidemark::agent {

/// An at::Tensor.
struct Tensor {
  const void* impl;
};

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
};

/// Reads the tensors of the process's PyTorch. It calls nothing that could throw, warn or copy one.
class TorchApi {
 public:
  static const TorchApi& get();

  std::string version;
  /// Null if unknown; then nothing below may be used.
  const TorchLayout* layout = nullptr;
  /// torch.nn.Parameter, once the Python hooks are in.
  mutable std::atomic<const void*> parameterClass = nullptr;

  static Storage storageOf(const Tensor& tensor);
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
  TorchApi();
  const char* pyObjectOf(const Tensor& tensor) const;

  const void* undefined_ = nullptr;
  bool (*isLeaf_)(const Tensor*) = nullptr;
  bool (*isView_)(const Tensor*) = nullptr;
  const Tensor* (*base_)(const Tensor*) = nullptr;
  bool (*requiresGrad_)(const void*) = nullptr;
  std::int64_t (*dispatchModes_)() = nullptr;
};

}  // namespace tidemark::agent
