#include "core/formats/recorded/bridge.h"

#include <ranges>

#include "core/formats/recorded/require.h"
#include "core/wire/chunks.h"
#include "core/wire/record_codec.h"

namespace tidemark::live {
namespace {

auto placeOf(const Record& record) {
  const bool inHeap = record.kind == Kind::HeapAlloc;
  return std::tuple(inHeap, inHeap ? kCpu : record.fields[0], record.fields[inHeap ? 0 : 1]);
}

/// A block that was freed and made again, alike and at the same address, cannot be told from one that stayed.
bool areAlike(const Record& one, const Record& other) {
  const std::size_t fields =
      (one.kind == Kind::HeapAlloc ? offsetof(HeapAlloc, older) : sizeof(Alloc)) / sizeof(Field);
  return std::ranges::equal(one.fields | std::views::take(fields), other.fields | std::views::take(fields));
}

Record changed(const Reserve& segment, Kind kind, Field time) {
  Record record(segment, time);
  record.kind = kind;
  return record;
}

}  // namespace

Checkpoint::Checkpoint(std::string_view chunk) {
  require(Decoder().decode(unpackChunk(chunk, buffer_), [&](const Record& record) {
    if (record.kind == Kind::OlderBlock || record.kind == Kind::HeapAlloc)
      blocks_[placeOf(record)] = records_.size();
    if (record.kind == Kind::OlderSegment) segments_[placeOf(record)] = records_.size();
    records_.push_back(record);
  }));
}

const Record* Checkpoint::counterpartOf(const Record& record) const {
  const std::map<Place, std::size_t>& known = record.kind == Kind::OlderSegment ? segments_ : blocks_;
  const auto found = known.find(placeOf(record));
  return found != known.end() && areAlike(records_[found->second], record) ? &records_[found->second]
                                                                           : nullptr;
}

std::vector<Reserve> Checkpoint::partsOutside(const Record& record) const {
  auto rest = record.as<Reserve>();
  if (!rest.expandable) return counterpartOf(record) ? std::vector<Reserve>() : std::vector{rest};
  std::vector<Reserve> parts;
  const Field end = rest.address + rest.size;
  const auto takeUpTo = [&](Field address) {
    if (address <= rest.address) return;
    rest.size = address - rest.address;
    parts.push_back(rest);
  };
  auto here = segments_.lower_bound(placeOf(record));
  if (here != segments_.begin()) --here;
  for (; here != segments_.end() && here->first < Place(false, rest.device, end); ++here) {
    const auto piece = records_[here->second].as<Reserve>();
    if (piece.device != rest.device || !piece.expandable) continue;
    takeUpTo(piece.address);
    rest.address = std::max(rest.address, piece.address + piece.size);
  }
  takeUpTo(end);
  return parts;
}

void Checkpoint::bridgeFrom(const Checkpoint& earlier, const std::function<void(const Record&)>& sink) const {
  // Just before the events that follow, since devices are matched by the clock.
  const Field time = std::max<Field>(records_.empty() ? 0 : records_.back().time, 1) - 1;
  for (const std::size_t at : earlier.blocks_ | std::views::values) {
    const Record& block = earlier.records_[at];
    if (counterpartOf(block)) continue;
    const auto [inHeap, device, address] = placeOf(block);
    sink(inHeap ? Record(HeapFree{address}, time) : Record(Free{device, address}, time));
  }
  for (const std::size_t at : earlier.segments_ | std::views::values) {
    for (const Reserve& part : partsOutside(earlier.records_[at])) sink(changed(part, Kind::Unreserve, time));
  }

  bool isNew = false;
  for (Record record : records_) {
    record.time = time;
    if (record.kind == Kind::OlderSegment) {
      for (const Reserve& part : earlier.partsOutside(record)) sink(changed(part, Kind::Reserve, time));
    } else if (record.kind == Kind::OlderBlock) {
      const auto block = record.as<OlderBlock>();
      const Record* before = earlier.counterpartOf(record);
      isNew = before == nullptr;
      if (isNew) sink(Record(IdentifiedAlloc{block.block, block.identity}, time));
      if (block.released && (isNew || !before->as<OlderBlock>().released))
        sink(Record(Release{block.block.device, block.block.address}, time));
    } else if (record.kind == Kind::HeapAlloc) {
      auto sample = record.as<HeapAlloc>();
      sample.older = false;
      if (!earlier.counterpartOf(record)) sink(Record(sample, time));
    } else if (isNew || record.kind != Kind::Named) {
      sink(record);
    }
  }
}

}  // namespace tidemark::live
