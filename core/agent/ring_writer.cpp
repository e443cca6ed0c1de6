#include "core/agent/ring_writer.h"

#include <sys/mman.h>

#include <thread>
#include <utility>

namespace tidemark::agent {

using namespace std::chrono_literals;
using live::Ring;

RingWriter::RingWriter(const live::Descriptor& memory) {
  // Mapped whole, so that it adds a constant to RSS and no page fault to a step.
  void* address =
      mmap(nullptr, sizeof(Ring), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, memory.number(), 0);
  failed_ = address == MAP_FAILED;
  if (failed_) return;
  madvise(address, sizeof(Ring), MADV_DONTFORK);
  ring_ = static_cast<Ring*>(address);
}

RingWriter::~RingWriter() {
  if (ring_) munmap(ring_, sizeof(Ring));
}

void RingWriter::fail(Ring::Failure failure) {
  if (!std::exchange(failed_, true)) ring_->failure = failure;
}

bool RingWriter::waitForRoom(std::uint64_t end) {
  // A collector that is this far behind is stopped or starved, and the trainer matters more.
  for (int waited = 0; waited < 500; ++waited) {
    knownTail_ = ring_->tail.load(std::memory_order_acquire);
    if (end + (Ring::kCapacity / 2) <= knownTail_ + Ring::kCapacity ||
        (waited == 0 && end <= knownTail_ + Ring::kCapacity))
      return true;
    std::this_thread::sleep_for(1ms);
  }
  fail(Ring::Overflow);
  return false;
}

void RingWriter::writeRecord(live::Record record) {
  if (failed_) return;
  // These are many, and take the time of the record before.
  const bool untimed = record.kind >= live::Kind::Saved && record.kind <= live::Kind::NodeEnd;
  if (!untimed) record.time = (std::chrono::steady_clock::now() - start_) / 1us;
  const std::string_view bytes = encoder_.encode(record);
  const std::uint64_t end = head_ + bytes.size();
  if (end > knownTail_ + Ring::kCapacity && !waitForRoom(end)) return;
  const std::size_t at = head_ % Ring::kCapacity;
  __builtin_prefetch(&ring_->bytes[(at + 256) % Ring::kCapacity], 1);
  const std::size_t copied = bytes.copy(&ring_->bytes[at], Ring::kCapacity - at);
  bytes.copy(ring_->bytes.data(), bytes.size(), copied);
  ring_->head.store(head_ = end, std::memory_order_release);
}

}  // namespace tidemark::agent
