#include "core/agent/api/layout_probe.h"

#include <algorithm>

namespace tidemark::agent {
namespace {

using Layout = TorchLayout;

constexpr std::int64_t kElements = 173;
constexpr std::int32_t kFloat64 = 7;
std::array<double, 2 * kElements> memory;

/// Of a tensor without gaps, the bits that say "contiguous" and "dense".
constexpr std::uint8_t kDenseFlags = 0x41;

bool hasKnownStorage(const Tensor& tensor) {
  const auto* storage = fieldOf<const char*>(tensor.impl, Layout::kTensorStorage);
  return isReadable(storage, Layout::kStorageBytes + sizeof(std::int64_t)) &&
         fieldOf<std::uint32_t>(storage, Layout::kReferences) == 1 &&
         fieldOf<const void*>(storage, Layout::kStorageData) == memory.data() &&
         fieldOf<const void*>(storage, Layout::kStorageDeleter) != nullptr &&
         fieldOf<const void*>(storage, Layout::kStorageContext) == nullptr &&
         fieldOf<std::int8_t>(storage, Layout::kStorageDevice) == 0 &&
         fieldOf<std::size_t>(storage, Layout::kStorageBytes) == kElements * sizeof(double);
}

bool fits(const Layout& layout, const Tensor& tensor, std::uint8_t flags) {
  const std::size_t flagsAt = layout.tensorType + Layout::kFlagsAfterType;
  return isReadable(tensor.impl, flagsAt + 1) &&
         fieldOf<std::int64_t>(tensor.impl, layout.tensorElements) == kElements &&
         fieldOf<std::uint16_t>(tensor.impl, layout.tensorType) == kFloat64 &&
         fieldOf<std::array<std::int64_t, 2>>(tensor.impl,
                                              layout.tensorPyObject + Layout::kSizesAfterPyObject) ==
             std::array<std::int64_t, 2>{1, kElements} &&
         fieldOf<std::uint8_t>(tensor.impl, flagsAt) == flags &&
         fieldOf<const void*>(tensor.impl, layout.tensorPyObject) == nullptr;
}

}  // namespace

LayoutProbe::LayoutProbe(const Libraries& libraries) {
  libraries.find("aoti_torch_create_tensor_from_blob", tensorFromMemory_);
  const bool complete =
      libraries.find("_ZN2at22addThreadLocalCallbackENS_22RecordFunctionCallbackE", addCallback_) &&
      libraries.find("_ZN2at14removeCallbackEm", removeCallback_) &&
      libraries.find("_ZN2at16getStepCallbacksENS_11RecordScopeE", callbacksOf_) &&
      libraries.find("_ZN2at20enableRecordFunctionEb", enableCallbacks_) &&
      libraries.find("_ZN2at23isRecordFunctionEnabledEv", callbacksEnabled_);
  // A thread's first call sets up its state, which takes the loader's lock.
  if (complete) callbacksEnabled_();
}

Tensor* LayoutProbe::makeTensor(std::int64_t stride) const {
  Tensor* tensor = nullptr;
  const bool made = tensorFromMemory_ &&
                    tensorFromMemory_(memory.data(), 1, &kElements, &stride, 0, kFloat64, 0, 0, &tensor) == 0;
  return made ? tensor : nullptr;
}

const TorchLayout* LayoutProbe::findTensorLayout() {
  known_ = makeTensor(1);
  const Tensor* withGaps = makeTensor(2);
  if (!known_ || !withGaps) return nullptr;
  const auto* found = std::ranges::find_if(kTorchLayouts, [&](const Layout& layout) {
    return fits(layout, *known_, kDenseFlags) && fits(layout, *withGaps, 0);
  });
  return found != kTorchLayouts.end() && hasKnownStorage(*known_) ? found : nullptr;
}

bool LayoutProbe::scopeCallbackFits() const {
  if (!callbacksEnabled_) return false;
  const ScopeCallback callback{[](const void*) { return std::unique_ptr<char>(); },
                               [](const void*, void*) {}};
  const std::array functions{reinterpret_cast<void*>(callback.start), reinterpret_cast<void*>(callback.end)};
  const auto runsIn = [&](std::uint8_t scope) {
    std::array<void*, 128> listed{};  // an at::StepCallbacks, which holds a few in place
    callbacksOf_(static_cast<void*>(listed.data()), scope);
    return !std::ranges::search(listed, functions).empty();
  };
  const bool enabled = callbacksEnabled_();
  enableCallbacks_(true);
  const std::uint64_t handle = addCallback_(callback);
  const bool asMeant = runsIn(Layout::kUserScope) && !runsIn(Layout::kOperatorScope);
  removeCallback_(handle);
  enableCallbacks_(enabled);
  return asMeant;
}

}  // namespace tidemark::agent
