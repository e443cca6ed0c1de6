#include "core/live/sampler.h"

#include <dlfcn.h>
#include <fcntl.h>

#include <ranges>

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
    works_ = library && find("nvmlInit_v2", initialize) &&
             find("nvmlDeviceGetHandleByPciBusId_v2", cardAt_) &&
             find("nvmlDeviceGetComputeRunningProcesses_v3", listProcesses_) && initialize() == 0;
  }

  /// In a container, the driver may know the process by another id, and then it is not found.
  std::optional<Field> bytesHeldBy(pid_t pid, const std::string& pciAddress) const {
    void* card = nullptr;
    std::array<Usage, 256> usages{};
    unsigned count = usages.size();
    if (!works_ || cardAt_(pciAddress.c_str(), &card) != 0 ||
        listProcesses_(card, &count, usages.data()) != 0)
      return std::nullopt;
    for (const Usage& usage : usages | std::views::take(count)) {
      if (usage.pid == static_cast<unsigned>(pid) && usage.bytes != ~0ULL) return usage.bytes;
    }
    return std::nullopt;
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
  int (*cardAt_)(const char*, void**) = nullptr;
  bool works_ = false;
};

}  // namespace

Sampler::Sampler(LocalProcess process, const Ring& ring)
    : process_(process), ring_(ring), statm_(open(process.path("statm").c_str(), O_RDONLY | O_CLOEXEC)) {}

std::vector<Sample> Sampler::take(const std::map<Field, std::string>& cards) {
  const std::optional<Footprint> footprint = readFootprint(statm_, &ring_);
  if (!footprint) return {};
  std::vector<Sample> samples{{Rss, footprint->rss}, {VirtualSize, footprint->virtualSize}};
  const auto now = std::chrono::steady_clock::now();
  if (now < nextSlowSamples_) return samples;
  nextSlowSamples_ = now + 200ms;
  Sample& workers = samples.emplace_back(Sample{WorkerRss, 0});
  for (const LocalProcess& child : process_.descendants()) workers.bytes += child.rss();
  for (const auto& [device, pciAddress] : cards) {
    static const Nvml nvml;
    const std::optional<Field> bytes = nvml.bytesHeldBy(process_.pid, pciAddress);
    if (bytes) samples.push_back({ProcessGpu, *bytes, device});
    askedNvml_ = true;
    foundByNvml_ |= bytes.has_value();
  }
  return samples;
}

}  // namespace tidemark::live
