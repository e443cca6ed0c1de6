#include "core/model/builder/carried_holders.h"

#include "core/base/hash_map.h"

namespace tidemark {
namespace {

/// What is known of the blocks from one place in the program.
struct Place {
  std::array<BlockId, 2> newest{kNoBlock, kNoBlock};
  /// Those that no search saw lingering before the program ended, and when each began to linger.
  std::vector<std::pair<BlockId, Moment>> unseen;
  std::vector<Sighting> whileRunning;
  std::vector<Sighting> atExit;

  void addLingering(const Device& device, BlockId block, Moment since) {
    const auto search = std::ranges::lower_bound(device.searches, since, {}, &HolderSearch::moment);
    const bool isSeen = search != device.searches.end() && search->moment < device.blocks[block].freed;
    const Sighting sighting = isSeen ? device.sightingAt(block, search->moment) : Sighting();
    if (sighting.holder != kNoHolder) (search->atExit ? atExit : whileRunning).push_back(sighting);
    if (!isSeen || (search->atExit && sighting.moment >= since)) unseen.emplace_back(block, since);
  }

  /// That of nine in ten.
  std::optional<Sighting> usualSighting() {
    std::vector<Sighting>& all = whileRunning.empty() ? atExit : whileRunning;
    if (all.empty()) return std::nullopt;
    const auto middle = all.begin() + (std::ssize(all) / 2);
    std::ranges::nth_element(all, middle, {}, &Sighting::holder);
    if (10 * std::ranges::count(all, middle->holder, &Sighting::holder) < 9 * std::ssize(all))
      return std::nullopt;
    return *middle;
  }
};

}  // namespace

void carryHolders(const std::vector<Context>& contexts, Device& device) {
  if (device.sightings.all().empty()) return;
  const auto keyOf = [&](BlockId id) {
    return std::pair<std::uint32_t, std::uint32_t>(device.blocks[id].stack,
                                                   contexts[device.blocks[id].context].origin);
  };
  HashMap<std::pair<std::uint32_t, std::uint32_t>, Place> places;
  for (const auto& [block, sighting] : device.sightings.all()) places.try_emplace(keyOf(block));

  // A block lingers once its place has made two more. Until then the loop's own variables may hold it.
  for (BlockId id{}; id < device.blocks.size(); ++id) {
    const Moment now = device.blocks[id].born;
    const auto found = places.find(keyOf(id));
    if (now == 0 || found == places.end()) continue;
    Place& place = found->second;
    const BlockId older = std::exchange(place.newest[0], std::exchange(place.newest[1], id));
    if (older != kNoBlock && device.blocks[older].freed > now) place.addLingering(device, older, now);
  }

  std::vector sightings(device.sightings.all().begin(), device.sightings.all().end());
  for (Place& place : places | std::views::values) {
    const std::optional<Sighting> usual = place.usualSighting();
    if (!usual) continue;
    for (const auto& [block, since] : place.unseen) sightings.push_back({block, {since, usual->holder}});
  }
  std::ranges::stable_sort(sightings, {}, [](const auto& entry) { return entry.value.moment; });
  device.sightings = BlockAttribute<Sighting>(std::move(sightings));
}

}  // namespace tidemark
