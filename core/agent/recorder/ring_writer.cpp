#include "core/agent/recorder/ring_writer.h"

#include <sys/mman.h>

#include <thread>
#include <utility>

namespace tidemark::agent {

using namespace std::chrono_literals;
using live::Ring;

RingWriter::RingWriter(const Descriptor& memory) {
  sparePages_.reserve(Ring::kPages);
  void* address = mmap(nullptr, sizeof(Ring), PROT_READ | PROT_WRITE, MAP_SHARED, memory.number(), 0);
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

void RingWriter::takeBackReadPages() {
  const std::uint64_t read = ring_->tail.load(std::memory_order_acquire) / Ring::kPageBytes;
  for (; pagesTakenBack_ < read; ++pagesTakenBack_)
    sparePages_.push_back(ring_->order[pagesTakenBack_ % Ring::kPages]);
}

bool RingWriter::turnPage() {
  takeBackReadPages();
  if (sparePages_.empty() && ring_->usedPages < Ring::kPages) {
    // Touched at once, so that it is known exactly how much of the RSS is the ring's.
    ring_->pages[ring_->usedPages].fill(0);
    sparePages_.push_back(ring_->usedPages++);
  }
  // A collector that is this far behind is stopped or starved, and the trainer matters more. It has half a
  // second to catch up by half.
  const std::size_t wanted = sparePages_.empty() ? Ring::kPages / 2 : 1;
  for (int waited = 0; sparePages_.size() < wanted; ++waited, takeBackReadPages()) {
    if (waited == 500) {
      fail(Ring::Overflow);
      return false;
    }
    std::this_thread::sleep_for(1ms);
  }
  ring_->order[head_ / Ring::kPageBytes % Ring::kPages] = sparePages_.back();
  page_ = ring_->pages[sparePages_.back()].data();
  sparePages_.pop_back();
  return true;
}

[[gnu::noinline]] void RingWriter::copyAcrossPages(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t at = head_ % Ring::kPageBytes;
    if (at == 0 && !turnPage()) return;
    const std::size_t copied = bytes.copy(page_ + at, Ring::kPageBytes - at);
    bytes.remove_prefix(copied);
    head_ += copied;
  }
}

[[gnu::hot, gnu::flatten, gnu::noinline]] void RingWriter::writeFields(live::Kind kind,
                                                                       std::span<const live::Field> fields,
                                                                       std::string_view text) {
  if (failed_) return;
  // These are many, and take the time of the record before.
  const bool untimed = kind >= live::Kind::Saved && kind <= live::Kind::NodeEnd;
  const std::size_t at = head_ % Ring::kPageBytes;
  const bool fits = at != 0 && at + live::Encoder::kRoom + text.size() <= Ring::kPageBytes;
  char* start = fits ? page_ + at : spill_.data();
  // The collector's processor has read this page last.
  __builtin_prefetch(start + live::Encoder::kRoom, 1);
  const char* end = encoder_.encodeTo(start, kind, untimed ? 0 : now() / 1us, fields, text);
  if (fits) {
    head_ += end - start;
  } else {
    copyAcrossPages({start, end});
  }
  if (!failed_) ring_->head.store(head_, std::memory_order_release);
}

}  // namespace tidemark::agent
