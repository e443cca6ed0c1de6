#include "core/analysis/allocator/caching_allocator.h"

#include "core/model/limits.h"

namespace tidemark {
namespace {

constexpr Bytes kSmallSegment = 2 * kMiB;
constexpr Bytes kOwnSegmentFrom = 10 * kMiB;

Bytes roundUp(Bytes size, Bytes unit) {
  return (size + unit - 1) / unit * unit;
}

}  // namespace

Bytes segmentSizeFor(Bytes size) {
  if (size <= kSmallRequest) return kSmallSegment;
  return size < kOwnSegmentFrom ? kLargeSegment : roundUp(size, kSmallSegment);
}

CachingAllocator::CachingAllocator(const AllocatorConf& conf, std::optional<MemoryLimit> limit,
                                   Listener listener, Build build)
    : conf_(conf),
      rounding_{conf.divisions, build.padding},
      tiesByAge_(build.tiesByAge),
      limit_(limit),
      listener_(std::move(listener)) {}

std::optional<CachingAllocator::Handle> CachingAllocator::allocate(const Request& request) {
  const Bytes size = rounding_.apply(request.bytes);
  Arena& arena = arenaFor(request, size <= kSmallRequest);
  Handle handle = findCached(arena, size);
  if (handle == kNone) handle = obtain(arena, size, request);
  if (handle == kNone) return std::nullopt;
  unlist(handle);
  const Bytes rest = chunks_[handle].size - size;
  const bool splits =
      arena.small || conf_.expandable ? rest >= kMinBlock : size < conf_.maxSplitSize && rest > kSmallRequest;
  if (splits) settle(cut(handle, size), State::Free);
  return handle;
}

void CachingAllocator::free(Handle handle) {
  settle(handle, State::Free);
}

void CachingAllocator::release(PoolId pool) {
  std::vector<Handle> cached;
  for (const auto& [key, arena] : arenas_) {
    if (std::get<PoolId>(key) != pool) continue;
    for (const FreeChunk& chunk : arena.free) cached.push_back(chunk.handle);
  }
  for (const Handle handle : cached) giveBack(handle);
}

CachingAllocator::Arena& CachingAllocator::arenaFor(const Request& request, bool small) {
  const std::tuple key(request.pool, request.stream, small);
  if (const auto known = arenas_.find(key); known != arenas_.end()) return known->second;
  Arena& arena =
      arenas_.emplace(key, Arena{small, request.pool == PoolId(), FreeList(&memory_)}).first->second;
  if (conf_.expandable) {
    // Addresses are compared only within an arena, so it does no harm that these ranges overlap far out.
    const Address start = arenas_.size() * kLargeSegment * kMiB;
    settle(add({start, limits::kTotalBytes, &arena}), State::Unmapped);
  }
  return arena;
}

CachingAllocator::Handle CachingAllocator::add(const Chunk& chunk) {
  if (spare_.empty()) {
    chunks_.push_back(chunk);
    return chunks_.size() - 1;
  }
  const Handle handle = spare_.back();
  spare_.pop_back();
  chunks_[handle] = chunk;
  return handle;
}

CachingAllocator::Handle CachingAllocator::settle(Handle handle, State state) {
  Chunk& chunk = chunks_[handle];
  for (const Handle other : {chunk.previous, chunk.next}) {
    const Chunk& neighbour = chunks_[other];
    if (neighbour.state != state) continue;
    unlist(other);
    chunk.size += neighbour.size;
    if (other == chunk.previous) {
      chunk.address = neighbour.address;
      chunk.previous = neighbour.previous;
      chunks_[chunk.previous].next = handle;
    } else {
      chunk.next = neighbour.next;
      chunks_[chunk.next].previous = handle;
    }
    spare_.push_back(other);
  }
  chunk.state = state;
  chunk.listedAt = searches_;
  if (state == State::Free) {
    chunk.entry = chunk.arena->free.insert({chunk.size, chunk.segmentOrder, chunk.address, handle}).first;
  } else {
    chunk.arena->unmapped.emplace(chunk.address, handle);
  }
  return handle;
}

void CachingAllocator::unlist(Handle handle) {
  Chunk& chunk = chunks_[handle];
  if (chunk.state == State::Free) {
    chunk.arena->free.erase(chunk.entry);
  } else {
    chunk.arena->unmapped.erase(chunk.address);
  }
  chunk.state = State::Used;
}

CachingAllocator::Handle CachingAllocator::cut(Handle handle, Bytes size) {
  const Chunk whole = chunks_[handle];
  const Handle rest =
      add({whole.address + size, whole.size - size, whole.arena, whole.segmentOrder, handle, whole.next});
  chunks_[whole.next].previous = rest;
  chunks_[handle].next = rest;
  chunks_[handle].size = size;
  return rest;
}

bool CachingAllocator::isWholeSegment(Handle handle) const {
  return chunks_[handle].previous == kNone && chunks_[handle].next == kNone;
}

CachingAllocator::Handle CachingAllocator::findCached(Arena& arena, Bytes size) {
  searches_ += arena.isDefault && !arena.small;
  auto best = arena.free.lower_bound({.size = size});
  if (best == arena.free.end()) return kNone;
  if (conf_.expandable) {
    // A chunk that could grow counts as being that large, which keeps it for the requests that need to.
    const auto reach = [&](FreeList::iterator entry) {
      const Chunk& chunk = chunks_[entry->handle];
      return chunk.size + (chunks_[chunk.next].state == State::Unmapped ? chunks_[chunk.next].size : 0);
    };
    for (auto next = std::next(best); next != arena.free.end() && reach(next) < reach(best);) best = next++;
  }
  const Bytes found = best->size;
  const bool wasteful =
      size < conf_.maxSplitSize ? found >= conf_.maxSplitSize : found >= size + conf_.maxNonSplitRounding;
  return wasteful ? kNone : best->handle;
}

CachingAllocator::Handle CachingAllocator::obtain(Arena& arena, Bytes size, const Request& request) {
  collectGarbage();
  Handle handle = reserve(arena, size, request);
  if (handle == kNone && releaseOversize(arena, size)) handle = reserve(arena, size, request);
  if (handle != kNone) return handle;
  ++retries_;
  release();
  return reserve(arena, size, request);
}

CachingAllocator::Handle CachingAllocator::reserve(Arena& arena, Bytes size, const Request& request) {
  const Bytes segmentSize = segmentSizeFor(size);
  // A process's limit is checked as if for a new segment, even where a few more pages would do.
  if (limit_ && (limit_->perProcess || !conf_.expandable) && reserved_ + segmentSize > limit_->bytes)
    return kNone;
  if (conf_.expandable) return expand(arena, size);
  lowest_ -= segmentSize;
  const Address address = request.segmentAddress.value_or(lowest_);
  report(Action::SegmentAlloc, address, segmentSize);
  return settle(add({address, segmentSize, &arena, tiesByAge_ ? segments_++ : 0}), State::Free);
}

CachingAllocator::Handle CachingAllocator::expand(Arena& arena, Bytes size) {
  // Finds the lowest run of free or unmapped chunks that is long enough and has unmapped pages. The end of
  // the address range always is one.
  Handle start = kNone;
  for (const auto& [address, hole] : arena.unmapped) {
    start = chunks_[chunks_[hole].previous].state == State::Free ? chunks_[hole].previous : hole;
    Bytes room = 0;
    for (Handle at = start; room < size && chunks_[at].state != State::Used; at = chunks_[at].next)
      room += chunks_[at].size;
    if (room >= size) break;
  }
  while (chunks_[start].state == State::Unmapped || chunks_[start].size < size) {
    const bool atHole = chunks_[start].state == State::Unmapped;
    const Handle hole = atHole ? start : chunks_[start].next;
    const Bytes missing = size - (atHole ? 0 : chunks_[start].size);
    const Bytes mapped = std::min(roundUp(missing, arena.pageSize()), chunks_[hole].size);
    if (limit_ && !limit_->perProcess && reserved_ + mapped > limit_->bytes) return kNone;
    unlist(hole);
    if (mapped < chunks_[hole].size) settle(cut(hole, mapped), State::Unmapped);
    report(Action::SegmentMap, chunks_[hole].address, mapped);
    start = settle(hole, State::Free);
  }
  return start;
}

bool CachingAllocator::releaseOversize(Arena& arena, Bytes size) {
  if (conf_.expandable) return false;
  // Releases the smallest oversize block that makes room by itself. If there is none, releases the largest
  // ones until together they do.
  const Bytes wanted = std::max(size, conf_.maxSplitSize);
  Bytes released = 0;
  while (released < wanted && !arena.free.empty()) {
    auto entry = arena.free.lower_bound({.size = wanted});
    if (entry == arena.free.end()) --entry;
    const auto [found, order, address, handle] = *entry;
    if (found < conf_.maxSplitSize || !isWholeSegment(handle)) break;
    released += found;
    giveBack(handle);
  }
  return released >= wanted;
}

void CachingAllocator::collectGarbage() {
  if (conf_.collectionThreshold <= 0 || !limit_ || !limit_->perProcess) return;
  const auto threshold = static_cast<Bytes>(conf_.collectionThreshold * static_cast<double>(limit_->bytes));
  if (reserved_ <= threshold) return;
  std::vector<Handle> idle;
  std::int64_t totalAge = 0;
  const auto ageOf = [&](Handle handle) { return searches_ - chunks_[handle].listedAt; };
  for (const auto& [key, arena] : arenas_) {
    if (!arena.isDefault || arena.small) continue;
    for (const auto& [size, order, address, handle] : arena.free) {
      if (!isWholeSegment(handle)) continue;
      idle.push_back(handle);
      totalAge += ageOf(handle);
    }
  }
  // Each round frees all that have been idle for at least the mean time, even past the threshold.
  while (reserved_ > threshold && !idle.empty()) {
    const double meanAge = static_cast<double>(totalAge) / static_cast<double>(idle.size());
    std::erase_if(idle, [&](Handle handle) {
      if (static_cast<double>(ageOf(handle)) < meanAge) return false;
      totalAge -= ageOf(handle);
      giveBack(handle);
      return true;
    });
  }
}

void CachingAllocator::giveBack(Handle handle) {
  const Chunk chunk = chunks_[handle];
  if (isWholeSegment(handle)) {
    unlist(handle);
    spare_.push_back(handle);
    return report(Action::SegmentFree, chunk.address, chunk.size);
  }
  if (!conf_.expandable) return;
  const Bytes page = chunk.arena->pageSize();
  const Bytes before = roundUp(static_cast<Bytes>(chunk.address), page) - static_cast<Bytes>(chunk.address);
  const Bytes size = (chunk.size - before) / page * page;
  if (size <= 0) return;
  unlist(handle);
  const Handle pages = before > 0 ? cut(handle, before) : handle;
  if (before > 0) settle(handle, State::Free);
  if (before + size < chunk.size) settle(cut(pages, size), State::Free);
  settle(pages, State::Unmapped);
  report(Action::SegmentUnmap, chunk.address + before, size);
}

void CachingAllocator::report(Action action, Address address, Bytes size) {
  reserved_ += action == Action::SegmentAlloc || action == Action::SegmentMap ? size : -size;
  listener_(action, address, size);
}

}  // namespace tidemark
