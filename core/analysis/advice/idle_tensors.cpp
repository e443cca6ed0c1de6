#include "core/analysis/advice/idle_tensors.h"

#include <set>

#include "core/analysis/holders/block_holders.h"
#include "core/base/text.h"

namespace tidemark {
namespace {

bool isObserved(const Device& device, Range range) {
  const auto window = firstEndingFrom(device.observed, range.first);
  return window != device.observed.end() && window->first < range.first && range.last <= window->last;
}

/// Stacks have higher ids than their callers.
bool passesThrough(const StackTable& stacks, StackId stack, StackId outer) {
  while (stack > outer) stack = stacks.caller(stack);
  return stack == outer;
}

/// The line of `use` in the function that also made the block, or called what did. A `del` belongs there.
StackId lineOfUse(const DeviceIndex& index, StackId made, StackId use) {
  StackId line = kEmptyStack;
  for (StackId stack = use; stack != kEmptyStack; stack = index.stacks.caller(stack)) {
    if (index.sites.kind(index.stacks.innermost(stack)) == FrameKind::Own) {
      line = stack;
      if (passesThrough(index.stacks, made, index.stacks.caller(stack))) break;
    }
  }
  return line;
}

/// By a checkpoint, a hook or a custom function. Each keeps its tensors in its own way, which no `del`
/// undoes.
bool isByPythonInBackward(const DeviceIndex& index, StackId use) {
  if (!index.roles()[use].backward) return false;
  // A built-in node's stack is its forward call, the backward pass, and the node.
  const StackId pass = index.stacks.caller(use);
  return index.stacks.innermost(pass) != BackwardPass || index.stacks.caller(pass) == kEmptyStack;
}

/// What one observed block shows of all from its origin.
struct LastUse {
  BlockId block;
  StackId line = kEmptyStack;
  bool inBackward = false;
  /// The first allocation after the program has left that line.
  BlockId next;
};

std::optional<LastUse> lastUseOf(const DeviceIndex& index, BlockId id) {
  const Device& device = index.device;
  const auto uses = device.uses.of(id);
  if (std::ranges::any_of(uses,
                          [&](const auto& each) { return isByPythonInBackward(index, each.value.stack); }))
    return std::nullopt;
  const Use use = uses.back().value;
  LastUse last{id, lineOfUse(index, device.blocks[id].stack, use.stack), index.roles()[use.stack].backward,
               device.blocksBornBefore(use.moment + 1)};
  if (last.line == kEmptyStack) return std::nullopt;
  // In the backward pass, a node's stack is that of its forward call.
  const StackId within = last.inBackward ? use.stack : last.line;
  const auto isWithin = [&](const Block& block) {
    return index.roles()[block.stack].backward == last.inBackward &&
           passesThrough(index.stacks, block.stack, within);
  };
  while (last.next < device.blocks.size() && isWithin(device.blocks[last.next])) ++last.next;
  return last.next < device.blocks.size() && device.blocks[last.next].born < device.blocks[id].released
             ? std::optional(last)
             : std::nullopt;
}

/// The latest among the blocks whose whole life was observed. Empty if any is needed for as long as it lives.
std::optional<LastUse> latestUseAmong(const DeviceIndex& index, std::span<const BlockId> blocks) {
  const Device& device = index.device;
  std::optional<LastUse> latest;
  for (const BlockId id : blocks) {
    const Block& block = device.blocks[id];
    if (!isObserved(device, {block.born, std::min(block.freed, device.lastMoment())})) continue;
    // One without any use may be read where no operator shows it, as by NumPy.
    const std::optional<LastUse> last = device.uses.of(id).empty() ? std::nullopt : lastUseOf(index, id);
    if (!last && block.freed == kNever) continue;  // the recording ends before its turn
    if (!last) return std::nullopt;
    if (!latest || last->next - id >= latest->next - latest->block) latest = last;
  }
  return latest;
}

/// The shortest path by which a search found one of them, other than through a graph.
std::string variableOf(const DeviceIndex& index, std::span<const BlockId> blocks) {
  HashSet<HolderId> holders;
  for (const BlockId id : blocks) {
    for (const auto& [same, sighting] : index.device.sightings.of(id)) holders.insert(sighting.holder);
  }
  std::string shortest;
  for (const HolderId holder : holders) {
    const std::string path = pathOf(*index.recording, holder);
    if (path.empty() || path.starts_with('<') || path.contains(".grad_fn")) continue;
    if (shortest.empty() || std::pair(path.size(), path) < std::pair(shortest.size(), shortest))
      shortest = path;
  }
  return shortest;
}

/// A global, or a local of one of the user's functions on that stack.
bool isOwnVariable(const DeviceIndex& index, std::string_view path, StackId stack) {
  return !path.empty() &&
         (!path.contains("():") || std::ranges::any_of(index.stacks.frames(stack), [&](FrameId frame) {
           return index.sites.kind(frame) == FrameKind::Own &&
                  path.contains(std::string(index.stacks.function(frame)) + "():");
         }));
}

/// "checkpoint" for "checkpoint[*][*]".
std::string wholeVariable(std::string path) {
  while (path.ends_with("[*]")) path.resize(path.size() - 3);
  return path;
}

/// Loaded from a file, while the model has blocks of the same sizes.
bool isLoadedCopy(const DeviceIndex& index, std::span<const BlockId> blocks,
                  std::span<const BlockId> fromSetUp) {
  const auto isLoaded = [&](BlockId id) {
    return std::ranges::any_of(index.stacks.frames(index.device.blocks[id].stack), [&](FrameId frame) {
      return endsWithAny(index.sites.path(frame), {"torch/serialization.py", "safetensors/torch.py"});
    });
  };
  if (!isLoaded(blocks.front()) || !isLoaded(blocks.back())) return false;
  HashMap<Bytes, std::int64_t> others;
  for (const BlockId id : fromSetUp) ++others[index.device.blocks[id].requested];
  for (const BlockId id : blocks) --others[index.device.blocks[id].requested];
  return std::ranges::all_of(blocks, [&](BlockId id) {
    const Bytes size = index.device.blocks[id].requested;
    return size < kKiB || --others[size] >= 0;
  });
}

/// Those of `fromSetUp` that the loop is not seen to use, by their line or else their holder.
auto groupUnused(const Evidence& evidence, std::span<const BlockId> fromSetUp, bool seesUses) {
  const DeviceIndex& index = evidence.index;
  const Device& device = index.device;
  const std::vector<Range>& steps = evidence.steps.list;
  // The loop's first operator cannot be told from the set-up's last, since nothing is allocated between them.
  // But it comes again in the next step.
  const Moment loop = steps.front().first - (steps.size() == 1 ? 1 : 0);
  // Blocks from one place may take turns, as the batches of a dataset do. Those from before an attach have no
  // stack, so their holder tells them apart.
  const auto holderIfOlder = [&](BlockId id) {
    return device.blocks[id].born == 0 ? mainHolderOf(device, id) : kNoHolder;
  };
  std::set<std::pair<StackId, HolderId>> used;
  for (const BlockId id : evidence.atPeak) {
    if (device.blocks[id].born >= steps.front().first) {
      // A variable that the loop goes on filling is in use, and so is its part from before an attach.
      used.emplace(StackId(OlderThanTrace), mainHolderOf(device, id));
      continue;
    }
    const auto uses = device.uses.of(id);
    if (!uses.empty() && uses.back().value.moment >= loop)
      used.emplace(device.blocks[id].stack, holderIfOlder(id));
  }
  std::map<std::pair<SiteId, HolderId>, std::vector<BlockId>> groups;
  for (const BlockId id : fromSetUp) {
    const HolderId holder = mainHolderOf(device, id);
    const bool hasVariable = holder != kNoHolder && index.recording->holders[holder].isInPython;
    if (!used.contains({device.blocks[id].stack, holderIfOlder(id)}) && device.names.of(id).empty() &&
        (hasVariable || !seesUses))
      groups[{index.siteOf(id), holderIfOlder(id)}].push_back(id);
  }
  return groups;
}

}  // namespace

std::vector<Advice> findLastUses(const Evidence& evidence) {
  const DeviceIndex& index = evidence.index;
  const Device& device = index.device;
  const std::vector<Range>& steps = evidence.steps.list;
  if (device.uses.all().empty()) return {};
  const auto originOf = [&](BlockId id) {
    return index.recording->contexts[device.blocks[id].context].origin;
  };
  const auto stepOf = [&](Moment moment) { return firstEndingFrom(steps, moment) - steps.begin(); };
  std::map<OriginId, Bytes> atPeak;
  for (const BlockId id : evidence.atPeak) {
    const Block& block = device.blocks[id];
    const bool isOfAStep =
        evidence.steps.indexAt(block.born) && stepOf(block.freed) <= stepOf(block.born) + 1;
    const Category category = evidence.categories[id];
    if (isOfAStep && (category == Category::Activations || category == Category::Temporaries ||
                      category == Category::Other))
      atPeak[originOf(id)] += block.size;
  }
  // One line may keep a block from each layer, so each origin may be small.
  std::erase_if(atPeak, [&](const auto& entry) {
    return entry.first == kNoOrigin || 64 * entry.second < evidence.leastSaving();
  });
  if (atPeak.empty()) return {};
  std::vector<std::vector<BlockId>> byOrigin(index.recording->origins.size());
  for (BlockId id{}; id < device.blocks.size(); ++id) byOrigin[originOf(id)].push_back(id);

  std::map<std::pair<SiteId, SiteId>, std::pair<Advice, Bytes>> byLines;
  for (const auto& [origin, bytes] : atPeak) {
    const std::vector<BlockId>& blocks = byOrigin[origin];
    const std::optional<LastUse> last = latestUseAmong(index, blocks);
    // A node may save a tensor and never read it. A `del` does not free that.
    if (!last || (index.recording->origins[origin].savedBy != kEmptyString && !last->inBackward)) continue;
    const std::string variable = variableOf(index, blocks);
    // A line such as `trainer.train()` makes and uses tensors that only the library can let go of.
    if (passesThrough(index.stacks, device.blocks[last->block].stack, last->line) &&
        !isOwnVariable(index, variable, last->line))
      continue;
    const SiteId site = index.stacks.innermost(last->line);
    auto& [advice, held] = byLines[{index.siteOf(last->block), site}];
    advice.site = site;
    advice.isUsedInBackward = last->inBackward;
    if (advice.subject.empty()) advice.subject = variable;
    held += bytes;
    // In each step, the line is left at the same one of the allocations from that place.
    const std::vector<BlockId>& markers = byOrigin[originOf(last->next)];
    const auto passed =
        std::ranges::lower_bound(markers, last->next) - std::ranges::upper_bound(markers, last->block);
    for (const BlockId id : blocks) {
      const auto first = std::ranges::upper_bound(markers, id);
      if (markers.end() - first > passed)
        advice.rewrite.shortened.push_back({id, device.blocks[first[passed]].born});
    }
  }
  std::vector<Advice> found;
  for (auto& [advice, held] : byLines | std::views::values) {
    if (held >= evidence.leastSaving()) found.push_back(std::move(advice));
  }
  return found;
}

std::vector<Advice> findUnusedMemory(const Evidence& evidence) {
  const DeviceIndex& index = evidence.index;
  const Device& device = index.device;
  const std::vector<Range>& steps = evidence.steps.list;
  // What a CUDA graph reads, no operator shows.
  const auto isReplay = [&](const Span& span) {
    return index.stacks.text(span.name).starts_with("CUDAGraph.replay");
  };
  if (steps.empty() || std::ranges::any_of(device.spans, isReplay)) return {};
  const bool seesUses = !device.uses.all().empty() &&
                        std::ranges::any_of(steps, [&](Range step) { return isObserved(device, step); });

  const auto endOfSetUp =
      std::ranges::lower_bound(evidence.atPeak, device.blocksBornBefore(steps.front().first));
  const std::span<const BlockId> fromSetUp(evidence.atPeak.begin(), endOfSetUp);
  const auto groups = groupUnused(evidence, fromSetUp, seesUses);

  std::vector<Advice> found;
  for (const auto& [key, blocks] : groups) {
    Bytes bytes = 0;
    Moment lastNeeded = seesUses ? 0 : steps.front().first - 1;
    HolderId holder = mainHolderOf(device, blocks.front());
    for (const BlockId id : blocks) {
      bytes += device.blocks[id].size;
      const auto uses = device.uses.of(id);
      lastNeeded =
          std::max({lastNeeded, device.blocks[id].born, uses.empty() ? 0 : uses.back().value.moment});
      holder = commonHolder(*index.recording, holder, mainHolderOf(device, id));
    }
    if (bytes < evidence.leastSaving() || (!seesUses && !isLoadedCopy(index, blocks, fromSetUp))) continue;
    Advice& advice =
        found.emplace_back(Advice{.kind = Advice::Kind::Unused,
                                  .site = key.first,
                                  .subject = seesUses ? wholeVariable(pathOf(*index.recording, holder)) : "",
                                  .isInferred = !seesUses});
    for (const BlockId id : blocks)
      advice.rewrite.shortened.push_back({id, lastNeeded == 0 ? 0 : lastNeeded + 1});
  }
  return found;
}

}  // namespace tidemark
