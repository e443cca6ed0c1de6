#include "core/agent/recorder/node_origins.h"

#include <algorithm>
#include <utility>

#include "core/agent/api/layouts.h"

namespace tidemark::agent {
namespace {

/// A table grows to the usual size as it fills, and to the largest once a graph turns out to need that.
constexpr std::size_t kFirstSize = std::size_t{1} << 10;
constexpr std::size_t kUsualSize = std::size_t{1} << 16;
constexpr std::size_t kLargestSize = std::size_t{1} << 20;

}  // namespace

void NodeOrigins::Table::grow(std::size_t size) {
  for (const Entry& entry : std::exchange(entries, std::vector<Entry>(size))) {
    if (entry.sequence != kNoSequence) at(entry.sequence) = entry;
  }
}

NodeOrigins::Table* NodeOrigins::tableOf(std::uint64_t thread) {
  auto* table = std::ranges::find(tables_, thread, &Table::thread);
  return table == tables_.end() || table->entries.empty() ? nullptr : table;
}

void NodeOrigins::remember(std::uint64_t thread, std::uint64_t sequence, Origin origin) {
  Table* table = tableOf(thread);
  if (!table) {
    table = std::ranges::min_element(tables_, {}, &Table::lastUse);
    *table = {thread, 0, std::vector<Entry>(kFirstSize)};
  }
  if (table->at(sequence).sequence != kNoSequence && table->entries.size() < kUsualSize)
    table->grow(8 * table->entries.size());
  table->lastUse = ++remembered_;
  table->at(sequence) = {sequence, origin};
}

std::optional<NodeOrigins::Origin> NodeOrigins::find(const void* node, std::size_t sequenceOffset) {
  const auto sequence = fieldOf<std::uint64_t>(node, sequenceOffset);
  Table* table = tableOf(fieldOf<std::uint64_t>(node, sequenceOffset + TorchLayout::kThreadAfterSequence));
  if (!table || sequence == kNoSequence) return std::nullopt;
  const Entry entry = table->at(sequence);
  if (entry.sequence == sequence) return entry.origin;
  const bool overwritten = entry.sequence > sequence && entry.sequence != kNoSequence;
  if (overwritten && table->entries.size() >= kUsualSize && table->entries.size() < kLargestSize)
    table->grow(kLargestSize);
  return std::nullopt;
}

std::optional<NodeOrigins::Origin> NodeOrigins::find(const void* node) {
  if (sequenceOffset_ != 0) return find(node, sequenceOffset_);
  for (const std::size_t offset : TorchLayout::kNodeSequence) {
    if (const std::optional<Origin> origin = find(node, offset)) {
      sequenceOffset_ = offset;
      return origin;
    }
  }
  // An attach may land in a backward pass, whose nodes were made before it.
  misses_ += remembered_ > 0;
  return std::nullopt;
}

bool NodeOrigins::isUnnumbered(const void* node) const {
  return sequenceOffset_ != 0 && fieldOf<std::uint64_t>(node, sequenceOffset_) == kNoSequence;
}

bool NodeOrigins::layoutIsUnknown() const {
  constexpr std::size_t kEnoughMisses = 1000;
  return sequenceOffset_ == 0 && misses_ >= kEnoughMisses;
}

}  // namespace tidemark::agent
