#include "core/analysis/training/loop_end.h"

namespace tidemark {
namespace {

/// Whether most of the model that the last step used is gone by the end, as when a snapshot is taken after
/// train() has returned.
bool modelGoes(const DeviceIndex& index, const Steps& steps) {
  Bytes balance = 0;
  index.live.forEach(steps.list.back().first, BlockId(), [&](BlockId id) {
    const Block& block = index.device.blocks[id];
    const StackRole& role = index.roles()[block.stack];
    if (role.role == Role::Setup || role.makesState)
      balance += block.freed == kNever ? -block.size : block.size;
  });
  return balance > 0;
}

}  // namespace

Moment findEndOfWork(const DeviceIndex& index, const Steps& steps) {
  const Device& device = index.device;
  if (steps.list.size() < 2 || !(index.recording->seesTeardown || modelGoes(index, steps)))
    return device.lastMoment();
  const auto activeAt = [&](Moment moment) { return index.levels.at(moment).active; };
  const bool trains = !steps.backwardPasses.empty();
  // In inference, a released cache also makes memory fall. It is teardown only if over half goes.
  if (!trains && 2 * activeAt(device.lastMoment()) > activeAt(steps.list.front().first - 1))
    return device.lastMoment();
  Moment end = trains ? std::max(steps.list.back().first, steps.backwardPasses.back().last)
                      : device.blocks.back().born;
  if (!steps.optimizerSteps.empty()) end = std::max(end, steps.optimizerSteps.back().last);

  Bytes floor = activeAt(steps.list[steps.list.size() - 2].first - 1);
  floor = std::min({floor, activeAt(steps.list.back().first - 1), activeAt(end)});
  Bytes active = activeAt(end);
  for (Moment moment = end + 1; moment <= device.lastMoment(); ++moment) {
    const Event& event = device.events[moment - 1];
    if (event.action == Action::Alloc) {
      active += device.blocks[event.subject].size;
      end = moment;
    } else if (event.action == Action::FreeCompleted) {
      active -= device.blocks[event.subject].size;
      if (active < floor) return device.ooms.empty() ? end : std::max(end, device.ooms.back().moment);
    }
  }
  return device.lastMoment();
}

Moment findEndOfLoop(const DeviceIndex& index, const Steps& steps) {
  const Device& device = index.device;
  const Range last = steps.list.back();
  if (steps.list.size() < 3 || !device.has.stacks) return last.last;
  const Roles& roles = index.roles();
  std::vector<std::uint8_t> familiar(index.stacks.stackCount());
  const BlockId lastStep = device.blocksBornBefore(last.first);
  for (BlockId id = device.blocksBornBefore(steps.list.front().first); id < lastStep; ++id)
    familiar[roles[device.blocks[id].stack].place] = true;
  const BlockId end = device.blocksBornBefore(last.last + 1);
  BlockId after = end;
  while (after > lastStep + 1 && !familiar[roles[device.blocks[after - 1].stack].place]) --after;
  if (after == end) return last.last;
  // A step whose update or backward pass is unlike the others' is still a step.
  const Range rest{device.blocks[after].born, last.last};
  const auto reaches = [&](const std::vector<Range>& ranges) {
    return !ranges.empty() && ranges.back().last >= rest.first;
  };
  return reaches(steps.backwardPasses) || reaches(steps.optimizerSteps) ? last.last : rest.first - 1;
}

}  // namespace tidemark
