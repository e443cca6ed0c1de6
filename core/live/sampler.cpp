#include "core/live/sampler.h"

#include <dlfcn.h>
#include <fcntl.h>

#include <span>

namespace tidemark::live {
namespace {

using namespace std::chrono_literals;

/// NVIDIA's management library, which comes with the driver.
class Nvml {
 public:
  Nvml() {
    void* library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    const auto find = [&]<class Function>(const char* name, Function*& function) {
      function = reinterpret_cast<Function*>(dlsym(library, name));
      return function != nullptr;
    };
    int (*initialize)() = nullptr;
    int (*deviceAt)(unsigned, void**) = nullptr;
    if (!library || !find("nvmlInit_v2", initialize) || !find("nvmlDeviceGetHandleByIndex_v2", deviceAt) ||
        !find("nvmlDeviceGetComputeRunningProcesses_v3", listProcesses_) || initialize() != 0) {
      return;
    }
    for (void* device = nullptr; deviceAt(devices_.size(), &device) == 0;) devices_.push_back(device);
  }

  /// On all GPUs. In a container, the driver may know the process by another id, and then it is not found.
  std::optional<Field> bytesHeldBy(pid_t pid) const {
    std::optional<Field> total;
    for (void* device : devices_) {
      std::array<Usage, 256> usages{};
      unsigned count = usages.size();
      if (listProcesses_(device, &count, usages.data()) != 0) continue;
      for (const Usage& usage : std::span(usages).first(count)) {
        if (usage.pid == static_cast<unsigned>(pid) && usage.bytes != ~0ULL)
          total = total.value_or(0) + usage.bytes;
      }
    }
    return total;
  }

 private:
  /// An nvmlProcessInfo_t.
  struct Usage {
    unsigned pid;
    unsigned long long bytes;
    unsigned gpuInstance;
    unsigned computeInstance;
  };

  int (*listProcesses_)(void*, unsigned*, Usage*) = nullptr;
  std::vector<void*> devices_;
};

}  // namespace

Sampler::Sampler(LocalProcess process)
    : process_(process), statm_(open(process.path("statm").c_str(), O_RDONLY | O_CLOEXEC)) {}

std::vector<Sample> Sampler::take(bool usesGpu) {
  const std::optional<Footprint> footprint = readFootprint(statm_);
  if (!footprint) return {};
  std::vector<Sample> samples{{Rss, footprint->rss}, {VirtualSize, footprint->virtualSize}};
  const auto now = std::chrono::steady_clock::now();
  if (now < nextSlowSamples_) return samples;
  nextSlowSamples_ = now + 200ms;
  Sample& workers = samples.emplace_back(Sample{WorkerRss, 0});
  for (const LocalProcess& child : process_.descendants()) workers.bytes += child.rss();
  if (!usesGpu) return samples;
  static const Nvml nvml;
  if (const auto bytes = nvml.bytesHeldBy(process_.pid)) samples.push_back({ProcessGpu, *bytes});
  return samples;
}

}  // namespace tidemark::live
