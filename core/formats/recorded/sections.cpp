#include "core/formats/recorded/sections.h"

#include <algorithm>
#include <ranges>

namespace tidemark::live {

/// What is kept of each section, by its place in the list.
class Sections::Choice {
 public:
  enum class Kept : std::uint8_t { Nothing, Checkpoint, Events };

  explicit Choice(const std::vector<Section>& list) : kept(list.size()), list_(list) {}

  /// Each returns whether it fits, with all that is chosen so far, in `limit`.
  bool keepCheckpoint(std::size_t at, Bytes limit) {
    if (bytes + checkpointCost(at) > limit) return false;
    bytes += checkpointCost(at);
    kept[at] = std::max(kept[at], Kept::Checkpoint);
    return true;
  }

  /// The next checkpoint stays too: a reader crosses a gap by comparing those on its two sides.
  bool keepEvents(std::size_t at, Bytes limit) {
    if (kept[at] == Kept::Events) return true;
    const bool isNewest = at + 1 == list_.size();
    if (bytes + list_[at].eventBytes + checkpointCost(at) + (isNewest ? 0 : checkpointCost(at + 1)) > limit)
      return false;
    bytes += list_[at].eventBytes;
    keepCheckpoint(at, limit);
    if (!isNewest) keepCheckpoint(at + 1, limit);
    kept[at] = Kept::Events;
    return true;
  }

  Bytes checkpointCost(std::size_t at) const {
    return kept[at] == Kept::Nothing ? list_[at].checkpointBytes : 0;
  }

  std::vector<Kept> kept;
  Bytes bytes = 0;

 private:
  const std::vector<Section>& list_;
};

void Sections::addState(const ChunkHeader& header, std::span<const Highlight> highlights,
                        Bytes longestSection) {
  const Bytes bytes = Bytes{sizeof header} + header.storedBytes;
  if (!list_.empty() && list_.back().eventBytes > 0) {
    Section& newest = list_.back();
    for (const Highlight& highlight : highlights) {
      newest.hasOom |= highlight.reason == Highlight::Oom;
      if (highlight.reason != Highlight::Oom) peaks_[highlight] = newest.ordinal;
    }
    // A step is kept or dropped whole, unless it is very long.
    const bool goesOn = !(header.flags & ChunkHeader::BetweenSteps) && newest.eventBytes <= longestSection;
    if (goesOn || newest.ordinal == header.sequence) return extend(bytes);
  }
  list_.push_back({header.sequence, bytes});
  size_ += bytes;
}

void Sections::extend(Bytes bytes) {
  list_.back().eventBytes += bytes;
  size_ += bytes;
}

void Sections::chooseOutline(Choice& choice, Bytes budget) {
  constexpr std::uint64_t kMostCheckpoints = 128;
  const auto isOnStride = [&](std::size_t at) {
    return at > 0 && list_[at].ordinal / stride_ != list_[at - 1].ordinal / stride_;
  };
  const auto places = std::views::iota(std::size_t{0}, list_.size());
  for (;; stride_ *= 2) {
    Bytes cost = 0;
    for (const std::size_t at : places | std::views::filter(isOnStride)) cost += choice.checkpointCost(at);
    if (list_.back().ordinal / stride_ <= kMostCheckpoints && cost <= budget) break;
  }
  const Bytes limit = choice.bytes + budget;
  for (const std::size_t at : places | std::views::filter(isOnStride)) choice.keepCheckpoint(at, limit);
}

std::vector<Sections::Part> Sections::thin(Bytes budget, Bytes newerBudget) {
  Choice choice(list_);
  choice.keepEvents(list_.size() - 1, size_);
  const auto keepPeaks = [&](bool sampled, Bytes limit) {
    bool keptAll = true;
    for (const auto& [counter, ordinal] : peaks_) {
      if ((counter.reason == Highlight::SampledPeak) != sampled) continue;
      const auto section = std::ranges::find(list_, ordinal, &Section::ordinal);
      keptAll &= section != list_.end() && section->eventBytes > 0 &&
                 choice.keepEvents(section - list_.begin(), limit);
    }
    return keptAll;
  };
  const Bytes utmost = budget + (budget / 2);
  const bool hasEveryPeak = keepPeaks(false, utmost);
  // Readers take the first section as the sign that the peaks are the whole run's.
  const bool hasFirst = list_.front().ordinal == 0;
  const bool losesFirst = hasFirst && list_.size() > 1 && !(hasEveryPeak && choice.keepEvents(0, utmost));

  budget = std::max(budget, choice.bytes + (budget / 4));
  const auto room = [&] { return budget - choice.bytes; };
  const Bytes oomLimit = choice.bytes + (room() / 2);
  for (std::size_t at = 0; at < list_.size(); ++at) {
    if (list_[at].hasOom && list_[at].eventBytes > 0) choice.keepEvents(at, oomLimit);
  }
  keepPeaks(true, choice.bytes + (room() / 2));
  chooseOutline(choice, room() / 2);
  const Bytes newerLimit = std::min(budget, choice.bytes + newerBudget);
  for (std::size_t at = list_.size() - 1; at-- > 0;) {
    if (list_[at].eventBytes == 0 || !choice.keepEvents(at, newerLimit)) break;
  }
  if (losesFirst) choice.kept[0] = Choice::Kept::Nothing;

  std::vector<Part> parts;
  Bytes offset = 0;
  size_ = 0;
  for (auto [section, kept] : std::views::zip(std::exchange(list_, {}), choice.kept)) {
    const Bytes from = std::exchange(offset, offset + section.checkpointBytes + section.eventBytes);
    if (kept == Choice::Kept::Nothing) continue;
    if (kept == Choice::Kept::Checkpoint) section.eventBytes = 0;
    parts.push_back({from, section.checkpointBytes + section.eventBytes});
    size_ += parts.back().size;
    list_.push_back(section);
  }
  return parts;
}

}  // namespace tidemark::live
