#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include <cstdint>

namespace tidemark {

template <class Key, class Value>
using HashMap = boost::unordered_flat_map<Key, Value>;

template <class Key>
using HashSet = boost::unordered_flat_set<Key>;

constexpr std::uint64_t pairKey(std::uint32_t high, std::uint32_t low) {
  return (std::uint64_t{high} << 32) | low;
}

}  // namespace tidemark
