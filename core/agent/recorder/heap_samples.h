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
    for (const std::uintptr_t address : addresses_) countAt(address) = 0;
  }

  /// False means that it is no sample; true that it may be.
  static bool mayHold(std::uintptr_t address) {
    return countAt(address).load(std::memory_order_relaxed) != 0;
  }

  /// `exactBytes` is its size, if blocks of that size are all recorded; else 0.
  void add(std::uintptr_t address, std::size_t exactBytes) {
    if (exactBytes > 0) large_[address] = exactBytes;
    if (addresses_.insert(address).second && countAt(address) < kStuck) ++countAt(address);
  }

  /// Returns whether it was one.
  bool remove(std::uintptr_t address) {
    if (addresses_.erase(address) == 0) return false;
    large_.erase(address);
    if (countAt(address) < kStuck) --countAt(address);
    return true;
  }

  /// The size of each block that is no mere sample, by its address.
  const std::map<std::uintptr_t, std::size_t>& large() const { return large_; }

 private:
  static constexpr int kHashBits = 18;
  /// A count that gets here stays, since it no longer tells when its last address has gone.
  static constexpr std::uint8_t kStuck = 255;

  /// How many samples have the same hash as `address`.
  static std::atomic<std::uint8_t>& countAt(std::uintptr_t address) {
    static constinit std::array<std::atomic<std::uint8_t>, 1 << kHashBits> counts{};
    // Neighbours share a line of the cache, since a program reuses a few addresses again and again.
    return counts[((address >> 4) + ((address >> (kHashBits + 4)) * 0x9e3779b1)) % counts.size()];
  }

  HashSet<std::uintptr_t> addresses_;
  std::map<std::uintptr_t, std::size_t> large_;
};

}  // namespace tidemark::agent
