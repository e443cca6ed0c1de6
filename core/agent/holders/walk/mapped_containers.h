#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <sys/mman.h>

#include <new>
#include <vector>

namespace tidemark::agent {

/// Takes its memory straight from the kernel. A large block from malloc() would change how the trainer's heap
/// behaves from then on, and might never be given back.
template <class T>
struct MappedAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming)

  MappedAllocator() = default;
  template <class Other>
  explicit MappedAllocator(const MappedAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    void* address =
        mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address == MAP_FAILED) throw std::bad_alloc();
    return static_cast<T*>(address);
  }
  void deallocate(T* address, std::size_t count) { munmap(static_cast<void*>(address), count * sizeof(T)); }
  bool operator==(const MappedAllocator&) const = default;
};

template <class T>
using MappedVector = std::vector<T, MappedAllocator<T>>;
template <class Key, class Value>
using MappedMap = boost::unordered_flat_map<Key, Value, boost::hash<Key>, std::equal_to<>,
                                            MappedAllocator<std::pair<const Key, Value>>>;

}  // namespace tidemark::agent
