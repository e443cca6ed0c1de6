#include "core/agent/api/allocator_snapshot.h"

#include "core/agent/api/layouts.h"
#include "core/agent/loader/loaded_objects.h"

namespace tidemark::agent {
namespace {

using Layout = TorchLayout;
using live::Field;

/// Visits the elements of a std::vector for as long as `visit` returns true. False if it is no such vector.
template <class Visit>
bool forEachElement(const void* vector, std::size_t stride, Visit visit) {
  const auto* element = fieldOf<const char*>(vector, 0);
  const auto* end = fieldOf<const char*>(vector, sizeof(void*));
  if (element == end) return true;
  if (end < element || (end - element) % stride != 0 || !isReadable(element, end - element)) return false;
  while (element < end && visit(element)) element += stride;
  return element == end;
}

bool readSegment(const char* info, AllocatorSnapshot& snapshot) {
  const auto word = [&](std::size_t at) { return fieldOf<Field>(info, at); };
  const auto pool = fieldOf<PoolId>(info, Layout::kSegmentPool);
  const live::OlderSegment segment{static_cast<Field>(fieldOf<std::int8_t>(info, 0) + 1),
                                   word(Layout::kSegmentAddress),
                                   word(Layout::kSegmentSize),
                                   fieldOf<std::uint8_t>(info, Layout::kSegmentExpandable),
                                   word(Layout::kSegmentStream),
                                   0,
                                   pool.high,
                                   pool.low};
  snapshot.segments.push_back(segment);
  Field address = segment.address;
  const auto readBlock = [&](const char* block) {
    const auto size = fieldOf<Field>(block, 0);
    const auto requested = fieldOf<Field>(block, Layout::kBlockRequested);
    const auto allocated = fieldOf<std::uint8_t>(block, Layout::kBlockAllocated);
    const auto active = fieldOf<std::uint8_t>(block, Layout::kBlockActive);
    if (active) {
      snapshot.blocks.push_back(
          {{segment.device, address, requested, 0, 0, size, segment.stream}, live::NoPurpose, !allocated});
    }
    address += size;
    return allocated <= active && active <= 1 && (!active || requested <= size);
  };
  return isSegmentSize(segment.size) && segment.expandable <= 1 &&
         forEachElement(info + Layout::kSegmentBlocks, Layout::kBlockInfo, readBlock) &&
         address == segment.address + segment.size;
}

std::optional<std::string> readSettings(const void* info) {
  constexpr std::size_t kMostPinningThreads = 128;
  for (const std::size_t config : Layout::kSnapshotConfig) {
    const auto threads = fieldOf<std::size_t>(info, config + Layout::kConfigPinningThreads);
    // In either ABI, a string starts with the address of its characters.
    const auto* text = fieldOf<const char*>(info, config + Layout::kConfigText);
    if (threads >= 1 && threads <= kMostPinningThreads && isReadable(text, 1)) return text;
  }
  return std::nullopt;
}

}  // namespace

std::optional<AllocatorSnapshot> AllocatorSnapshot::read(const void* info) {
  AllocatorSnapshot snapshot{.settings = readSettings(info)};
  if (!forEachElement(info, Layout::kSegmentInfo,
                      [&](const char* segment) { return readSegment(segment, snapshot); }))
    return std::nullopt;
  return snapshot;
}

}  // namespace tidemark::agent
