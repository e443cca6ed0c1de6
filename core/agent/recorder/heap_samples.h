#pragma once

#include <array>
#include <atomic>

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

  void add(std::uintptr_t address) {
    if (addresses_.insert(address).second && countAt(address) < kStuck) ++countAt(address);
  }

  /// Returns whether it was one.
  bool remove(std::uintptr_t address) {
    if (addresses_.erase(address) == 0) return false;
    if (countAt(address) < kStuck) --countAt(address);
    return true;
  }

 private:
  static constexpr int kHashBits = 18;
  /// A count that gets here stays, since it no longer tells when its last address has gone.
  static constexpr std::uint8_t kStuck = 255;

  /// How many samples have the same hash as `address`.
  static std::atomic<std::uint8_t>& countAt(std::uintptr_t address) {
    static constinit std::array<std::atomic<std::uint8_t>, 1 << kHashBits> counts{};
    return counts[(address * 0x9e3779b97f4a7c15) >> (64 - kHashBits)];
  }

  HashSet<std::uintptr_t> addresses_;
};

}  // namespace tidemark::agent
