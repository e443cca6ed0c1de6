#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace tidemark {

/// Asks the system, from another thread, to back a range with pages. It is a hint, and changes no byte.
void warmPages(const void* start, std::size_t bytes);

/// Call it after each item is added to a long table. Faulting in its pages one by one would take a quarter of
/// the time to read a large file, while another core is idle.
template <class T>
void warmAhead(const std::vector<T>& items) {
  constexpr std::size_t kStride = 1 << 16;
  const std::size_t first = items.size() + kStride;
  if (items.size() % kStride == 0 && first < items.capacity()) [[unlikely]]
    warmPages(items.data() + first, std::min(kStride, items.capacity() - first) * sizeof(T));
}

}  // namespace tidemark
