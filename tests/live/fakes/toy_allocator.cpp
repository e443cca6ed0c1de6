#include "tests/live/fakes/toy_allocator.h"

#include <list>
#include <map>
#include <mutex>
#include <thread>

// NOLINTBEGIN(readability-identifier-naming): PyTorch's names
namespace c10::cuda {

DeviceIndex device_count_ensure_non_zero() {
  int count = 0;
  cudaGetDeviceCount(&count);
  return static_cast<DeviceIndex>(count);
}

int GetDevice(DeviceIndex* device) {
  int index = 0;
  cudaGetDevice(&index);
  *device = static_cast<DeviceIndex>(index);
  return 0;
}

namespace CUDACachingAllocator {

using namespace CachingDeviceAllocator;

namespace {

bool isSet(const char* variable) {
  return std::getenv(variable) != nullptr;
}

Device currentDevice() {
  DeviceIndex index = 0;
  GetDevice(&index);
  return {DeviceType::CUDA, index};
}

[[noreturn]] void throwOutOfMemory() {
  C10_THROW_ERROR(OutOfMemoryError, "out of memory");
}

}  // namespace

struct SnapshotInfo {
  std::vector<SegmentInfo> segments;
  std::vector<int> traces;
  std::vector<int> annotations;
  double collectionThreshold = 0;
  std::size_t maxSplitSize = ~std::size_t{0};
  std::size_t pinningThreads = 1;
  bool expandable = false;
  std::string settings;
};

namespace Native {

/// Each block has a segment of its own, which a later request of the same rounded size reuses.
struct NativeCachingAllocator : CUDAAllocator {
  struct Segment {
    void* address;
    std::size_t size;
    MempoolId_t pool;
    /// 0 while it is free.
    std::size_t requested = 0;
  };
  struct Card {
    std::recursive_mutex mutex;
    std::list<Segment> segments;
    Counters counters{};
    std::vector<AllocatorTraceTracker> trackers;
  };

  void init(int devices) override {
    for (int device = 0; device < devices; ++device) cards[device];
  }
  virtual bool initialized() { return !cards.empty(); }
  Counters counters(int device) override { return cards[device].counters; }

  virtual void attachAllocatorTraceTracker(
      AllocatorTraceTracker tracker) {  // NOLINT(performance-unnecessary-value-param)
    for (auto& [device, card] : cards) {
      const std::scoped_lock lock(card.mutex);
      card.trackers.push_back(tracker);
    }
  }

  void beginAllocateToPool(DeviceIndex /*device*/, MempoolId_t pool,
                           std::function<bool(CUstream_st*)> filter) override {
    openPool = pool;
    poolFilter = std::move(filter);
  }

  virtual SnapshotInfo snapshot(MempoolId_t /*pool*/, bool /*withTraces*/) {
    const char* settings = std::getenv("PYTORCH_CUDA_ALLOC_CONF");
    SnapshotInfo info{.settings = settings ? settings : ""};
    // Other threads go on meanwhile, also on the cards that have been listed.
    const std::chrono::milliseconds pause(isSet("TOY_SLOW_SNAPSHOT") ? 50 : 0);
    for (auto card = cards.begin(); card != cards.end(); ++card, std::this_thread::sleep_for(pause))
      list(static_cast<DeviceIndex>(card->first), card->second, info);
    return info;
  }

  static void list(DeviceIndex device, Card& card, SnapshotInfo& info) {
    const std::scoped_lock lock(card.mutex);
    for (const Segment& segment : card.segments) {
      const bool used = segment.requested > 0;
      info.segments.push_back({.device = device,
                               .address = reinterpret_cast<std::size_t>(segment.address),
                               .total_size = segment.size + (isSet("TOY_OTHER_LAYOUT") ? 512 : 0),
                               .owner_private_pool_id = segment.pool,
                               .blocks = {{segment.size, segment.requested, 0, used, used}}});
    }
    trace(card, TraceEntry::SNAPSHOT, 0, {}, card.counters[0]);  // always as device 0
  }

  DataPtr allocate(std::size_t bytes) override {
    const Device device = currentDevice();
    if (void* address = nullptr; isSet("TOY_NO_CACHING") && cudaMalloc(&address, bytes) == 0)
      return {address, address, [](void* freed) { cudaFree(freed); }, device};
    if (isSet("TOY_REFUSES_EARLY") && bytes > (std::size_t{1} << 40)) throwOutOfMemory();
    Card& card = cards[device.index()];
    const std::scoped_lock lock(card.mutex);
    constexpr std::size_t kPage = 2 << 20;
    const Segment wanted{nullptr, (bytes + kPage - 1) / kPage * kPage,
                         poolFilter && poolFilter(nullptr) ? openPool : MempoolId_t()};
    auto segment = std::ranges::find_if(card.segments, [&](const Segment& each) {
      return each.requested == 0 && each.size == wanted.size && each.pool == wanted.pool;
    });
    if (segment == card.segments.end()) segment = reserve(card, device, wanted, bytes);
    segment->requested = bytes;
    trace(card, TraceEntry::ALLOC, device.index(), *segment, bytes);
    report(card, device, *segment, 1);
    return {segment->address, segment->address, &release, device};
  }

  void emptyCache() override {
    for (auto& [device, card] : cards) emptyCache(card, static_cast<DeviceIndex>(device));
  }

 private:
  static void trace(Card& card, TraceEntry::Action action, DeviceIndex device, const Segment& segment,
                    std::size_t size) {
    // Before 2.8, the entry's time is where its pool now is.
    const MempoolId_t pool = isSet("TOY_TRACE_WITHOUT_POOLS") ? MempoolId_t(12345, 0) : segment.pool;
    const TraceEntry entry(action, device, reinterpret_cast<std::size_t>(segment.address), size, nullptr,
                           pool, 1);
    for (const AllocatorTraceTracker& tracker : card.trackers) tracker(entry);
  }

  static void count(Card& card, std::size_t counter, std::int64_t change) {
    card.counters[counter + 1] = std::max(card.counters[counter + 1], card.counters[counter] += change);
  }

  static void report(Card& card, Device device, const Segment& segment, std::int64_t sign) {
    const std::int64_t change = sign * static_cast<std::int64_t>(segment.size);
    count(card, 0, change);
    reportMemoryUsageToProfiler(segment.address, change, card.counters[0], card.counters[2], device);
  }

  static void emptyCache(Card& card, DeviceIndex device) {
    const std::scoped_lock lock(card.mutex);
    card.segments.remove_if([&](const Segment& segment) {
      if (segment.requested > 0) return false;
      trace(card, TraceEntry::SEGMENT_FREE, device, segment, segment.size);
      count(card, 2, -static_cast<std::int64_t>(segment.size));
      return cudaFree(segment.address) == 0;
    });
  }

  static std::list<Segment>::iterator reserve(Card& card, Device device, Segment segment, std::size_t bytes) {
    if (cudaMalloc(&segment.address, segment.size) != 0) {
      emptyCache(card, device.index());
      if (cudaMalloc(&segment.address, segment.size) != 0) {
        trace(card, TraceEntry::OOM, device.index(), segment, bytes);
        reportOutOfMemoryToProfiler(static_cast<std::int64_t>(bytes), card.counters[0], card.counters[2],
                                    device);
        throwOutOfMemory();
      }
    }
    count(card, 2, static_cast<std::int64_t>(segment.size));
    trace(card, TraceEntry::SEGMENT_ALLOC, device.index(), segment, segment.size);
    return card.segments.insert(card.segments.end(), segment);
  }

  static void release(void* address) {
    for (auto& [index, card] : static_cast<NativeCachingAllocator*>(allocator.load())->cards) {
      const std::scoped_lock lock(card.mutex);
      const auto segment = std::ranges::find(card.segments, address, &Segment::address);
      if (segment == card.segments.end()) continue;
      const Device device(DeviceType::CUDA, static_cast<DeviceIndex>(index));
      trace(card, TraceEntry::FREE_REQUESTED, device.index(), *segment, segment->requested);
      trace(card, TraceEntry::FREE_COMPLETED, device.index(), *segment, std::exchange(segment->requested, 0));
      return report(card, device, *segment, -1);
    }
  }

  std::map<int, Card> cards;
  MempoolId_t openPool;
  std::function<bool(CUstream_st*)> poolFilter;
};

}  // namespace Native

struct CudaMallocAsyncAllocator : CUDAAllocator {
  DataPtr allocate(std::size_t bytes) override {
    void* address = nullptr;
    if (cudaMallocAsync(&address, bytes, nullptr) != 0) throwOutOfMemory();
    return {address, address, [](void* freed) { cudaFreeAsync(freed, nullptr); }, currentDevice()};
  }
};

struct CUDAPluggableAllocator : CUDAAllocator {
  DataPtr allocate(std::size_t bytes) override {
    void* address = nullptr;
    cudaMalloc(&address, bytes);
    return {address, address, [](void* freed) { cudaFree(freed); }, currentDevice()};
  }
};

CUDAAllocator* makeAllocator(std::string_view backend) {
  if (backend == "async") return new CudaMallocAsyncAllocator;
  if (backend == "pluggable") return new CUDAPluggableAllocator;
  return new Native::NativeCachingAllocator;
}

std::atomic<CUDAAllocator*> allocator = makeAllocator(isSet("TOY_MALLOC_ASYNC") ? "async" : "native");

}  // namespace CUDACachingAllocator
}  // namespace c10::cuda
// NOLINTEND(readability-identifier-naming)
