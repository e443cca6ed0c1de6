#include "core/analysis/advice/ranking.h"

#include "core/analysis/advice/checkpoints.h"
#include "core/analysis/advice/idle_tensors.h"
#include "core/analysis/advice/loop_habits.h"
#include "core/base/cancellation.h"

namespace tidemark {
namespace {

void weigh(const Evidence& evidence, Advice& advice) {
  stopIfCancelled();
  const Device& device = evidence.index.device;
  const std::vector<Track::Sample> difference = differenceUnder(device, advice.rewrite);
  for (std::size_t i = 0; i < difference.size(); ++i) {
    const std::size_t end = i + 1 < difference.size() ? difference[i + 1].moment : evidence.allocated.size();
    const auto stretch = evidence.allocated.first(end).subspan(difference[i].moment);
    advice.peakAllocated = std::max(advice.peakAllocated, std::ranges::max(stretch) + difference[i].bytes);
  }
  for (const Oom& oom : device.ooms)
    advice.freesAtOoms.push_back(
        -std::prev(std::ranges::upper_bound(difference, oom.moment, {}, &Track::Sample::moment))->bytes);
  advice.saves = evidence.allocated[evidence.peak] - advice.peakAllocated;
  for (const auto& [id, freed] : advice.rewrite.shortened) {
    if (freed > evidence.peak || !device.blocks[id].liveAt(evidence.peak)) continue;
    advice.held += device.blocks[id].requested;
    if (advice.example == kNoBlock || device.blocks[id].size > device.blocks[advice.example].size)
      advice.example = id;
  }
}

}  // namespace

std::vector<Advice> findAdvice(const DeviceIndex& index, const Steps& steps,
                               std::span<const Category> categories) {
  const Device& device = index.device;
  if (!device.has.history || !device.has.tensors) return {};
  const std::vector<Bytes> allocated = allocatedUnder(device, {});
  Evidence evidence{index, steps, categories, allocated,
                    static_cast<Moment>(std::ranges::max_element(allocated) - allocated.begin())};
  index.live.forEach(evidence.peak, BlockId(), [&](BlockId id) { evidence.atPeak.push_back(id); });

  std::vector<Advice> all;
  for (const auto find : {findLastUses, findUnusedMemory, findNeedlessAutograd, findKeptGradients,
                          findForeachTemporaries, findCheckpoints})
    all.append_range(find(evidence) | std::views::as_rvalue);
  const auto weighEveryOther = [&](std::size_t first) {
    for (std::size_t i = first; i < all.size(); i += 2) weigh(evidence, all[i]);
  };
  std::future odd = runBeside([&] { weighEveryOther(1); });
  weighEveryOther(0);
  odd.get();
  std::erase_if(all, [&](const Advice& advice) {
    return advice.saves < evidence.leastSaving() || advice.example == kNoBlock;
  });
  std::ranges::stable_sort(all, std::greater(), &Advice::saves);
  // Modules within each other are many ways to one end.
  constexpr int kMostCheckpoints = 2;
  std::vector<Advice> kept;
  for (int checkpoints = 0; Advice& advice : all) {
    checkpoints += advice.kind == Advice::Kind::Checkpoint;
    if (advice.kind != Advice::Kind::Checkpoint || checkpoints <= kMostCheckpoints)
      kept.push_back(std::move(advice));
  }
  return kept;
}

std::vector<const Advice*> compatibleAmong(std::span<const Advice* const> advice) {
  std::vector<const Advice*> chosen;
  for (const Advice* each : advice) {
    if (each->kind != Advice::Kind::Checkpoint || !std::ranges::contains(chosen, each->kind, &Advice::kind))
      chosen.push_back(each);
  }
  return chosen;
}

Rewrite combine(std::span<const Advice* const> advice) {
  Rewrite all;
  HashSet<BlockId> earlier;
  for (const Advice* each : advice) {
    const Rewrite& one = each->rewrite;
    std::ranges::copy_if(one.shortened, std::back_inserter(all.shortened),
                         [&](const auto& change) { return !earlier.contains(change.block); });
    std::ranges::copy_if(one.added, std::back_inserter(all.added),
                         [&](const auto& change) { return !earlier.contains(change.like); });
    for (const Rewrite::Shortened& change : one.shortened) earlier.insert(change.block);
  }
  return all;
}

}  // namespace tidemark
