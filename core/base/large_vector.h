#pragma once

#include <sys/mman.h>

#include <memory>
#include <vector>

namespace tidemark {

/// Reserves room, and asks for huge pages. With small ones, a sixth of the time to open a file is page
/// faults.
template <class T>
void reserveLarge(std::vector<T>& vector, std::size_t count) {
  if (count <= vector.capacity()) return;
  std::vector<T> larger;
  larger.reserve(count);
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  void* start = larger.data();
  std::size_t bytes = larger.capacity() * sizeof(T);
  if (std::align(kHugePage, kHugePage, start, bytes))
    madvise(start, bytes - (bytes % kHugePage), MADV_HUGEPAGE);
#endif
  // Only now, since the advice is for pages that have not been touched.
  larger.insert(larger.end(), vector.begin(), vector.end());
  vector.swap(larger);
}

/// As push_back(), for a vector that may become large.
template <class T>
T& appendToLarge(std::vector<T>& vector, const T& item) {
  if (vector.size() == vector.capacity()) [[unlikely]]
    reserveLarge(vector, 2 * vector.size());
  return vector.emplace_back(item);
}

}  // namespace tidemark
