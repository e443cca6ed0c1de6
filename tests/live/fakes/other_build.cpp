// Preloaded, it makes PyTorch pass for another build: one of version FAKE_TORCH_VERSION, and with
// FAKE_SHIFTED_TENSORS, one whose tensors have a field more than their version's.

#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

// NOLINTBEGIN(readability-identifier-naming): PyTorch's names
namespace caffe2 {

const std::map<std::string, std::string>& GetBuildOptions() {
  const char* version = std::getenv("FAKE_TORCH_VERSION");
  static const std::map<std::string, std::string> kOptions{{"TORCH_VERSION", version ? version : ""}};
  return kOptions;
}

}  // namespace caffe2

extern "C" int aoti_torch_create_tensor_from_blob(void* data, std::int64_t dimensions,
                                                  const std::int64_t* sizes, const std::int64_t* strides,
                                                  std::int64_t offset, int type, int deviceType,
                                                  int deviceIndex, char*** tensor) {
  const auto real = reinterpret_cast<decltype(&aoti_torch_create_tensor_from_blob)>(
      dlsym(dlopen("libtorch_cpu.so", RTLD_NOW | RTLD_NOLOAD), "aoti_torch_create_tensor_from_blob"));
  const int status = real(data, dimensions, sizes, strides, offset, type, deviceType, deviceIndex, tensor);
  if (std::getenv("FAKE_SHIFTED_TENSORS")) {
    constexpr std::size_t kKept = 24, kAdded = 40, kRest = 144;
    auto* shifted = new std::array<char, 256>{};
    std::memcpy(shifted->data(), **tensor, kKept);
    std::memcpy(shifted->data() + kKept + kAdded, **tensor + kKept, kRest);
    **tensor = shifted->data();
  }
  return status;
}
// NOLINTEND(readability-identifier-naming)
