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

void Sampler::sampleWorkers(std::vector<Sample>& samples) {
  const auto start = std::chrono::steady_clock::now();
  Sample resident{WorkerRss};
  Sample own{WorkerPrivate};
  for (const LocalProcess& child : process_.descendants()) {
    resident.bytes += child.rss();
    own.bytes += child.privateBytes();
  }
  samples.insert(samples.end(), {resident, own});
  // The kernel walks each worker's pages for this. A short run needs its samples close together, so at first
  // it may take a third of the time, and later a fiftieth.
  constexpr int kEarlySamples = 100;
  workerSamples_ += own.bytes > 0 && workerSamples_ < kEarlySamples;
  const auto taken = std::chrono::steady_clock::now() - start;
  nextWorkerSamples_ = start + std::max<std::chrono::nanoseconds>(
                                   20ms, taken * (workerSamples_ < kEarlySamples && own.bytes > 0 ? 3 : 50));
}

std::vector<Sample> Sampler::take(const std::map<Field, std::string>& cards) {
  const std::optional<Footprint> footprint = readFootprint(statm_, &ring_);
  if (!footprint) return {};
  std::vector<Sample> samples{
      {Rss, footprint->rss}, {VirtualSize, footprint->virtualSize}, {AnonymousRss, footprint->anonymous}};
  const auto now = std::chrono::steady_clock::now();
  if (now >= nextWorkerSamples_) sampleWorkers(samples);
  if (now < nextGpuSamples_) return samples;
  nextGpuSamples_ = now + 200ms;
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
