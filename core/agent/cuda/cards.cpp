#include "core/agent/cuda/cards.h"

#include "core/agent/cuda/allocator.h"
#include "core/agent/recorder/recorder.h"

namespace tidemark::agent {

void describeCards() {
  static std::atomic<std::uint64_t> describedFor = 0;
  const std::uint64_t serial = shared.serial.load(std::memory_order_relaxed);
  if (describedFor.load(std::memory_order_relaxed) == serial || !recording()) return;
  describedFor = serial;
  const CudaAllocator* allocator = CudaAllocator::get();
  int count = 0;
  if (!allocator || !allocator->getBusId || !allocator->getDeviceCount ||
      allocator->getDeviceCount(&count) != 0)
    return;
  for (int index = 0; index < count; ++index) {
    std::array<char, 32> address{};
    if (allocator->getBusId(address.data(), address.size() - 1, index) != 0) return;
    withRecorder([&](Recorder& recorder) {
      recorder.ring.write(live::Card{static_cast<live::Field>(index) + 1}, address.data());
    });
  }
}

}  // namespace tidemark::agent
