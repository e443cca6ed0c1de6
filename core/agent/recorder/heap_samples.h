#pragma once

#include <array>
#include <atomic>
#include <map>

#include "core/base/hash_map.h"

namespace tidemark::agent {

/// The addresses of the sampled blocks that are alive. Every free() asks about its address, so that needs no
/// lock.
class HeapSamples {
 public:
  HeapSamples() = default;
  HeapSamples(const HeapSamples&) = delete;
  ~HeapSamples() {
    for (const std::uintptr_t address : addresses_) setCount(slotOf(address), 0);
  }

  /// False means that it is no sample; true that it may be.
  static bool mayHold(std::uintptr_t address) {
    const std::size_t slot = slotOf(address);
    return (wordOf(slot).load(std::memory_order_relaxed) & bitOf(slot)) != 0 &&
           counts[slot].load(std::memory_order_relaxed) != 0;
  }

  /// `exactBytes` is its size, if blocks of that size are all recorded; else 0.
  void add(std::uintptr_t address, std::size_t exactBytes) {
    if (exactBytes > 0) large_[address] = exactBytes;
    if (addresses_.insert(address).second) changeCount(slotOf(address), +1);
  }

  /// Returns whether it was one.
  bool remove(std::uintptr_t address) {
    if (addresses_.erase(address) == 0) return false;
    large_.erase(address);
    changeCount(slotOf(address), -1);
    return true;
  }

  std::size_t size() const { return addresses_.size(); }
  /// The size of each block that is no mere sample, by its address.
  const std::map<std::uintptr_t, std::size_t>& large() const { return large_; }

 private:
  static constexpr int kHashBits = 18;
  /// A count that gets here stays, since it no longer tells when its last address has gone.
  static constexpr std::uint8_t kStuck = 255;

  /// Neighbours share a line of the cache, since a program reuses a few addresses again and again.
  static std::size_t slotOf(std::uintptr_t address) {
    return ((address >> 4) + ((address >> (kHashBits + 4)) * 0x9e3779b1)) % counts.size();
  }
  static std::atomic<std::uint64_t>& wordOf(std::size_t slot) { return occupied[slot / 128]; }
  static std::uint64_t bitOf(std::size_t slot) { return std::uint64_t{1} << (slot / 2 % 64); }

  static void setCount(std::size_t slot, int count) {
    counts[slot] = count;
    if (count != 0) {
      wordOf(slot) |= bitOf(slot);
    } else if (counts[slot ^ 1] == 0) {
      wordOf(slot) &= ~bitOf(slot);
    }
  }
  static void changeCount(std::size_t slot, int change) {
    if (counts[slot] < kStuck) setCount(slot, counts[slot] + change);
  }

  /// How many samples each slot has.
  static constinit inline std::array<std::atomic<std::uint8_t>, 1 << kHashBits> counts{};
  /// A bit for each two slots, set if either has any. Unlike the counts, these stay in the cache.
  static constinit inline std::array<std::atomic<std::uint64_t>, (1 << kHashBits) / 128> occupied{};

  HashSet<std::uintptr_t> addresses_;
  std::map<std::uintptr_t, std::size_t> large_;
};

}  // namespace tidemark::agent
