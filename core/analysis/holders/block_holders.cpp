#include "core/analysis/holders/block_holders.h"

namespace tidemark {

std::string pathOf(const Recording& recording, HolderId holder) {
  std::string path;
  for (; holder != kNoHolder; holder = recording.holders[holder].parent)
    path.insert(0, recording.stacks.text(recording.holders[holder].step));
  return path;
}

HolderId commonHolder(const Recording& recording, HolderId one, HolderId other) {
  while (one != other) {
    HolderId& later = one > other ? one : other;
    later = recording.holders[later].parent;
  }
  return one;
}

bool isWithin(const Recording& recording, HolderId holder, HolderId outer) {
  return commonHolder(recording, holder, outer) == outer;
}

HolderId holderNear(const Device& device, BlockId block, Moment moment) {
  const auto seen = device.sightings.of(block);
  if (seen.empty()) return kNoHolder;
  const auto later =
      std::ranges::upper_bound(seen, moment, {}, [](const auto& entry) { return entry.value.moment; });
  const auto isFound = [](const auto& entry) { return entry.value.holder != kNoHolder; };
  const auto before = std::ranges::find_last_if(seen.begin(), later, isFound).begin();
  const auto after = std::find_if(later, seen.end(), isFound);
  if (before == later) return after == seen.end() ? kNoHolder : after->value.holder;
  if (after == seen.end()) return before->value.holder;

  // A sighting is recorded only when it changes, so it stands for every search since.
  const auto next = std::ranges::upper_bound(device.searches, moment, {}, &HolderSearch::moment);
  const Moment confirmed = next == device.searches.begin() ? 0 : std::prev(next)->moment;
  const auto laterSearch =
      std::ranges::lower_bound(device.searches, after->value.moment, {}, &HolderSearch::moment);
  const bool isAtExit = laterSearch != device.searches.end() && laterSearch->atExit;
  return (!isAtExit && after->value.moment - moment < moment - confirmed ? after : before)->value.holder;
}

HolderId mainHolderOf(const Device& device, BlockId block) {
  std::pair<Moment, HolderId> longest;
  Moment until = std::min(device.blocks[block].freed, device.lastMoment());
  for (const auto& [id, sighting] : device.sightings.of(block) | std::views::reverse) {
    if (sighting.holder != kNoHolder) longest = std::max(longest, {until - sighting.moment, sighting.holder});
    until = sighting.moment;
  }
  return longest.second;
}

BlockMask blocksHeldBy(const Device& device, std::span<const std::uint8_t> chosen) {
  BlockMask mask(device.blocks.size());
  for (const auto& [block, sighting] : device.sightings.all()) mask[block] |= chosen[sighting.holder];
  return mask;
}

BlockMask blocksHeldBy(const Recording& recording, const Device& device, HolderId holder) {
  std::vector<std::uint8_t> within(recording.holders.size());
  for (HolderId id(1); id < within.size(); ++id)
    within[id] = id == holder || within[recording.holders[id].parent];
  return blocksHeldBy(device, within);
}

}  // namespace tidemark
