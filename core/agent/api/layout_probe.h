#pragma once

#include "core/agent/api/layouts.h"
#include "core/agent/loader/loaded_objects.h"

namespace tidemark::agent {

/// An at::Tensor.
struct Tensor {
  const void* impl;
};

/// An at::RecordFunctionCallback for one kind of scope, so that the others cost nothing.
struct ScopeCallback {
  /// With room for flags that a later release may add.
  using Flags = std::array<bool, 4 * TorchLayout::kCallbackSize>;
  static constexpr Flags only(std::size_t scope) {
    Flags flags{};
    flags[scope] = true;
    return flags;
  }

  std::unique_ptr<char> (*start)(const void*);
  void (*end)(const void*, void*);
  double samplingProbability = 1;
  Flags flags = only(TorchLayout::kUserScope);
};

/// Has PyTorch make objects with known contents, and looks whether those are where a layout says. Nothing
/// here goes through the dispatcher or an allocator, so no tracer, mode or profiler sees it.
class LayoutProbe {
 public:
  explicit LayoutProbe(const Libraries& libraries);

  /// Null if no layout fits.
  const TorchLayout* findTensorLayout();
  bool scopeCallbackFits() const;
  /// The tensor that findTensorLayout() looked at. It is never destroyed.
  Tensor* knownTensor() const { return known_; }

 private:
  Tensor* makeTensor(std::int64_t stride) const;

  std::int32_t (*tensorFromMemory_)(void* data, std::int64_t dimensions, const std::int64_t* sizes,
                                    const std::int64_t* strides, std::int64_t offset, std::int32_t type,
                                    std::int32_t deviceType, std::int32_t deviceIndex, Tensor**) = nullptr;
  std::uint64_t (*addCallback_)(ScopeCallback) = nullptr;
  void (*removeCallback_)(std::uint64_t) = nullptr;
  void (*callbacksOf_)(void* result, std::uint8_t scope) = nullptr;
  void (*enableCallbacks_)(bool) = nullptr;
  bool (*callbacksEnabled_)() = nullptr;
  Tensor* known_ = nullptr;
};

}  // namespace tidemark::agent
