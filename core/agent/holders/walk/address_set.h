#pragma once

#include <array>
#include <bitset>

#include "core/agent/api/layouts.h"
#include "core/agent/holders/walk/mapped_containers.h"
#include "core/base/hash_map.h"

namespace tidemark::agent {

/// A set of objects, with one bit for each 16 bytes. Objects that follow each other mostly lie close
/// together, so this is several times faster than a hash table.
class AddressSet {
 public:
  /// Returns whether it is new.
  bool add(const void* object) {
    Region::reference bit = bitOf(object);
    const bool isNew = !bit;
    bit = true;
    return isNew;
  }
  bool contains(const void* object) { return bitOf(object); }

 private:
  static constexpr std::size_t kRegionBytes = std::size_t{1} << 16;
  static constexpr std::size_t kObjectBytes = 16;
  using Region = std::bitset<kRegionBytes / kObjectBytes>;
  struct Recent {
    std::uintptr_t region = ~std::uintptr_t{0};
    std::uint32_t place = 0;
  };

  Region::reference bitOf(const void* object) {
    const std::uintptr_t region = numberOf(object) / kRegionBytes;
    Recent& recent = recent_[region % recent_.size()];
    if (recent.region != region) recent = {region, placeOf(region)};
    return regions_[recent.place][numberOf(object) % kRegionBytes / kObjectBytes];
  }

  [[gnu::noinline]] std::uint32_t placeOf(std::uintptr_t region) {
    const auto [place, added] = places_.try_emplace(region, regions_.size());
    if (added) regions_.emplace_back();
    return place->second;
  }

  MappedVector<Region> regions_;
  HashMap<std::uintptr_t, std::uint32_t> places_;
  std::array<Recent, 256> recent_{};
};

}  // namespace tidemark::agent
