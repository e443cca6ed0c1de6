#include "core/analysis/training/phases.h"

#include "core/base/cancellation.h"
#include "core/index/device_index.h"

namespace tidemark {
namespace {

/// The runs of allocations that are `inside`. Only an allocation that `interrupts` ends a run.
template <class Inside, class Interrupts>
std::vector<Range> findRuns(const DeviceIndex& index, Inside inside, Interrupts interrupts) {
  const Roles& roles = index.roles();
  const std::vector<Block>& blocks = index.device.blocks;
  std::vector<Range> runs;
  bool open = false;
  for (BlockId id = index.device.blocksBornBefore(1); id < blocks.size(); ++id) {
    stopIfCancelled(id);
    const StackRole& role = roles[blocks[id].stack];
    if (inside(role)) {
      if (!open) runs.push_back({blocks[id].born, 0});
      runs.back().last = blocks[id].born;
      open = true;
    } else if (interrupts(role, open)) {
      open = false;
    }
  }
  return runs;
}

}  // namespace

std::string_view nameOf(Phase phase) {
  constexpr std::array<std::string_view, 6> kNames{"forward",    "backward", "optimizer",
                                                   "evaluation", "set-up",   "after the loop"};
  return kNames[static_cast<int>(phase)];
}

std::vector<Range>::const_iterator firstEndingFrom(const std::vector<Range>& ranges, Moment moment) {
  return std::ranges::lower_bound(ranges, moment, {}, &Range::last);
}

bool anyStartsIn(const std::vector<Range>& ranges, Range within) {
  const auto next = std::ranges::lower_bound(ranges, within.first, {}, &Range::first);
  return next != ranges.end() && next->first <= within.last;
}

std::vector<Range> findBackwardPasses(const DeviceIndex& index) {
  // Hooks and data loaders allocate on other threads meanwhile; the trainer's own thread waits.
  std::optional<StringId> trainerRoot;
  return findRuns(
      index, [](const StackRole& role) { return role.backward; },
      [&](const StackRole& role, bool open) {
        const bool trainers = role.role == Role::Optimizer || role.role == Role::Module;
        if (trainers || (!open && !trainerRoot)) trainerRoot = role.root;
        return role.root == trainerRoot;
      });
}

OptimizerSteps findOptimizerSteps(const DeviceIndex& index, const std::vector<Range>& backwardPasses) {
  OptimizerSteps steps;
  for (const Span& span : index.device.spans) {
    if (!index.stacks.text(span.name).starts_with("Optimizer.step#")) continue;
    Range range{span.range.first + 1, std::min(span.range.last, index.device.lastMoment())};
    // A closure runs forward and backward inside the annotation.
    auto pass = firstEndingFrom(backwardPasses, range.first);
    for (; pass != backwardPasses.end() && pass->first <= range.last; ++pass) range.first = pass->last + 1;
    if (span.range.last == kNever && range.first > range.last) continue;
    // An update that allocates and frees nothing is an empty range, so that it claims no earlier event.
    range.first = std::min(range.first, range.last + 1);
    if (!steps.ranges.empty() && std::min(range.first, range.last) <= steps.ranges.back().last) {
      steps.ranges.back().last = std::max(steps.ranges.back().last, range.last);
    } else {
      steps.ranges.push_back(range);
    }
  }
  steps.annotated = !steps.ranges.empty();
  if (steps.annotated) return steps;
  steps.ranges = findRuns(
      index, [](const StackRole& role) { return role.role == Role::Optimizer && !role.backward; },
      [](const StackRole& role, bool) { return role.backward || role.role == Role::Module; });
  return steps;
}

}  // namespace tidemark
