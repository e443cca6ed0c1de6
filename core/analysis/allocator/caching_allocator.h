#pragma once

#include <functional>
#include <map>
#include <memory_resource>
#include <set>

#include "core/model/allocator_conf.h"

namespace tidemark {

/// The most that the allocator may reserve.
struct MemoryLimit {
  Bytes bytes = 0;
  /// Set by `set_per_process_memory_fraction`, rather than by what the card has left.
  bool perProcess = true;
};

/// The size of the segment that the allocator asks the driver for, to hold a block of `size`.
Bytes segmentSizeFor(Bytes size);

/// A model of PyTorch's caching allocator for one device. docs/allocator-settings.md gives its rules.
class CachingAllocator {
 public:
  using Handle = std::uint32_t;

  struct Request {
    Bytes bytes = 0;
    std::uint64_t stream = 0;
    PoolId pool;
    /// Where a new segment would be put. The driver's usual choice is just below the last.
    std::optional<Address> segmentAddress;
  };

  /// Hears of each range that is reserved or given back.
  using Listener = std::function<void(Action, Address, Bytes)>;

  /// What differs between builds of PyTorch, and is no setting.
  struct Build {
    /// That of Rounding.
    Bytes padding;
    /// Of two free blocks of one size, it takes the one in the older segment, as from PyTorch 2.13 on.
    /// Otherwise it takes the lower address.
    bool tiesByAge;
  };

  CachingAllocator(const AllocatorConf& conf, std::optional<MemoryLimit> limit, Listener listener,
                   Build build = {});

  /// Empty if memory has run out.
  std::optional<Handle> allocate(const Request& request);
  void free(Handle handle);
  /// Gives back all that it can of one pool. For the default pool, that is `empty_cache()`.
  void release(PoolId pool = {});

  Address addressOf(Handle handle) const { return chunks_[handle].address; }
  Bytes sizeOf(Handle handle) const { return chunks_[handle].size; }
  Bytes reserved() const { return reserved_; }
  /// How often it emptied its cache to go on, which stalls the device.
  std::int64_t retries() const { return retries_; }

 private:
  static constexpr Handle kNone = 0;
  enum class State : std::uint8_t { Used, Free, Unmapped };

  struct FreeChunk {
    Bytes size = 0;
    std::uint32_t segmentOrder = 0;
    Address address = 0;
    Handle handle = kNone;

    auto operator<=>(const FreeChunk&) const = default;
  };
  /// Best fit first.
  using FreeList = std::pmr::set<FreeChunk>;

  /// The segments of one size class, on one stream, in one pool.
  struct Arena {
    bool small = false;
    bool isDefault = false;
    FreeList free;
    /// Of its expandable segment.
    std::map<Address, Handle> unmapped;

    Bytes pageSize() const { return small ? segmentSizeFor(0) : kLargeSegment; }
  };

  /// A piece of a segment, linked to those beside it.
  struct Chunk {
    Address address = 0;
    Bytes size = 0;
    Arena* arena = nullptr;
    /// How many segments were made before its own, if ties go by age; else 0.
    std::uint32_t segmentOrder = 0;
    Handle previous = kNone;
    Handle next = kNone;
    State state = State::Used;
    /// The value of `searches_` when it was last listed as free.
    std::int64_t listedAt = 0;
    FreeList::iterator entry;
  };

  Arena& arenaFor(const Request& request, bool small);
  Handle add(const Chunk& chunk);
  /// Gives a chunk that is in no list its state, and joins it to its neighbours in that state.
  Handle settle(Handle handle, State state);
  void unlist(Handle handle);
  /// Cuts off, and returns, what lies beyond the first `size` bytes of a chunk that is in no list.
  Handle cut(Handle handle, Bytes size);
  bool isWholeSegment(Handle handle) const;

  Handle findCached(Arena& arena, Bytes size);
  Handle obtain(Arena& arena, Bytes size, const Request& request);
  Handle reserve(Arena& arena, Bytes size, const Request& request);
  Handle expand(Arena& arena, Bytes size);
  bool releaseOversize(Arena& arena, Bytes size);
  void collectGarbage();
  void giveBack(Handle handle);
  void report(Action action, Address address, Bytes size);

  AllocatorConf conf_;
  Rounding rounding_;
  bool tiesByAge_;
  std::optional<MemoryLimit> limit_;
  Listener listener_;
  std::pmr::unsynchronized_pool_resource memory_;
  std::map<std::tuple<PoolId, std::uint64_t, bool>, Arena> arenas_;
  /// The first stands for no chunk, and is never free.
  std::vector<Chunk> chunks_{1};
  std::vector<Handle> spare_;
  Address lowest_ = Address{1} << 62;
  std::uint32_t segments_ = 0;
  Bytes reserved_ = 0;
  std::int64_t searches_ = 0;
  std::int64_t retries_ = 0;
};

}  // namespace tidemark
