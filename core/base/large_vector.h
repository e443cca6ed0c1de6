#pragma once

#include <sys/mman.h>

#include <memory>
#include <vector>

namespace tidemark {

/// Reserves room, and asks for huge pages. With small ones, a sixth of the time to open a file is page
/// faults.
template <class T>
void reserveLarge(std::vector<T>& vector, std::size_t count) {
  vector.reserve(count);
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  void* start = vector.data();
  std::size_t bytes = vector.capacity() * sizeof(T);
  if (std::align(kHugePage, kHugePage, start, bytes))
    madvise(start, bytes - (bytes % kHugePage), MADV_HUGEPAGE);
#endif
}

}  // namespace tidemark
