#include "core/analysis/allocator/first_step.h"

#include <ranges>

#include "core/analysis/training/categories.h"

namespace tidemark {

std::optional<FirstStep> inferFirstStep(const DeviceIndex& index) {
  const Device& device = index.device;
  const Steps steps = findSteps(index);
  if (steps.list.empty()) return std::nullopt;
  const auto pass = firstEndingFrom(steps.backwardPasses, steps.list.front().first);
  const std::optional<std::size_t> step =
      pass == steps.backwardPasses.end() ? std::nullopt : steps.indexAt(pass->last);
  if (!step) return std::nullopt;
  FirstStep first{.step = steps.list[*step], .update = pass->last + 1};
  const std::vector<Category> categories = inferCategories(index, steps);
  // It comes after the pass has freed its temporaries, and while the gradients are alive.
  const auto isTemporarysEnd = [&](const Event& event) {
    return (event.action == Action::FreeRequested || event.action == Action::FreeCompleted) &&
           categories[event.subject] != Category::Gradients;
  };
  while (first.update < first.step.last && isTemporarysEnd(device.events[first.update - 1])) ++first.update;
  // The last may be cut short.
  const Bytes usual = steps.peaks[*step].level.active;
  first.isTypical = std::ranges::all_of(
      steps.peaks | std::views::take(steps.peaks.size() - 1),
      [&](const Peak& peak) { return 20 * std::abs(peak.level.active - usual) <= usual; });

  HashMap<Bytes, std::vector<BlockId>> lasting;
  for (BlockId id{}, end = device.blocksBornBefore(1); id < end; ++id) {
    if (device.blocks[id].freed > steps.list.back().first) lasting[device.blocks[id].requested].push_back(id);
  }
  // A parameter and its state have the size of its gradient, and gradients are made from the last layer to
  // the first.
  std::vector<Bytes> sizes;
  HashMap<Bytes, std::size_t> parameters;
  for (BlockId id = device.blocksBornBefore(pass->first), end = device.blocksBornBefore(pass->last + 1);
       id < end; ++id) {
    if (categories[id] != Category::Gradients) continue;
    if (sizes.empty()) first.firstGradient = device.blocks[id].born;
    sizes.push_back(device.blocks[id].requested);
    ++parameters[sizes.back()];
  }
  for (const Bytes size : sizes | std::views::reverse) {
    std::vector<BlockId>& blocks = lasting[size];
    const std::size_t share = blocks.size() / parameters[size]--;
    for (std::size_t i = 0; i < share; ++i, blocks.pop_back())
      (i == 0 ? first.setUp : first.state).push_back(blocks.back());
  }
  if (first.state.empty()) return std::nullopt;
  for (auto& [size, blocks] : lasting) {
    if (blocks.size() != 2 || size <= kSmallRequest) continue;
    first.workspaces.push_back(blocks.back());
    blocks.pop_back();
  }
  std::vector<BlockId> others =
      lasting | std::views::values | std::views::join | std::ranges::to<std::vector>();
  std::ranges::sort(others);
  first.setUp.append_range(others);
  return first;
}

}  // namespace tidemark
