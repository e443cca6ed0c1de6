#include "core/analysis/advice/loop_habits.h"

namespace tidemark {
namespace {

/// The blocks that one call of a model made.
struct Call {
  BlockId first;
  BlockId end;
};

/// Where no backward pass follows the model's calls.
std::vector<Range> evaluationsOf(const Evidence& evidence) {
  if (evidence.steps.backwardPasses.empty()) return {evidence.index.device.wholeRange()};
  std::vector<Range> ranges;
  for (const PhaseSpan& span : evidence.steps.phases) {
    if (span.phase == Phase::Evaluation || span.phase == Phase::AfterLoop) ranges.push_back(span.range);
  }
  return ranges;
}

/// Those that saved tensors for backward. Where that was not recorded, all.
std::vector<Call> callsIn(const DeviceIndex& index, Range range) {
  const Device& device = index.device;
  std::vector<Call> calls;
  for (const ModuleCall& call : device.callsIn({std::max<Moment>(range.first, 1) - 1, range.last})) {
    if (call.depth == 0 && !call.backward && call.saved != 0)
      calls.push_back(
          {device.blocksBornBefore(call.range.first + 1), device.blocksBornBefore(call.range.last + 1)});
  }
  const BlockId end = device.moduleCalls.empty() ? device.blocksBornBefore(range.last + 1) : BlockId();
  StackId previous = kEmptyStack;
  for (BlockId id = device.blocksBornBefore(range.first); id < end; ++id) {
    const StackId call = index.roles()[device.blocks[id].stack].moduleCall;
    if (std::exchange(previous, call) != call && call != kEmptyStack) calls.push_back({id});
    if (call != kEmptyStack) calls.back().end = id + 1;
  }
  std::erase_if(calls, [](const Call& call) { return call.first >= call.end; });
  return calls;
}

/// Without a graph, a tensor lives until the next operator or so has made its result. Returns the moment at
/// which the graph was freed, if there was one.
std::optional<Moment> dropGraph(const Evidence& evidence, Call call, Rewrite& rewrite) {
  const std::vector<Block>& blocks = evidence.index.device.blocks;
  const Moment after = evidence.nextAllocationAfter(blocks[call.end - 1].born);
  std::vector<BlockId> kept;
  // The last is the output.
  for (BlockId id = call.first; id + 1 < call.end; ++id) {
    const Category category = evidence.categories[id];
    if (blocks[id].freed >= std::min(after, evidence.index.device.lastMoment()) &&
        category != Category::KvCache && category != Category::Workspace)
      kept.push_back(id);
  }
  // Fewer may be outputs too.
  if (kept.size() < 3) return std::nullopt;
  for (const BlockId id : kept) rewrite.shortened.push_back({id, blocks[id + 1].born + 1});
  return blocks[kept.back()].freed;
}

/// The user's innermost line above the model's call, but above any function that training calls too.
SiteId lineOfEvaluation(const Evidence& evidence, BlockId block) {
  const DeviceIndex& index = evidence.index;
  HashSet<FrameId> ofTraining;
  if (const std::vector<Range>& passes = evidence.steps.backwardPasses; !passes.empty()) {
    const std::optional<std::size_t> step = evidence.steps.indexAt(passes.front().first);
    const BlockId end = index.device.blocksBornBefore(passes.front().first);
    for (BlockId id = step ? index.device.blocksBornBefore(evidence.steps.list[*step].first) : end; id < end;
         ++id) {
      for (const FrameId frame : index.stacks.frames(index.roles()[index.device.blocks[id].stack].moduleCall))
        ofTraining.insert(frame);
    }
  }
  const StackId stack = index.device.blocks[block].stack;
  const StackId call =
      index.roles()[stack].moduleCall == kEmptyStack ? stack : index.roles()[stack].moduleCall;
  for (const FrameId frame : index.stacks.frames(call)) {
    if (index.sites.kind(frame) == FrameKind::Own && !ofTraining.contains(frame)) return frame;
  }
  return index.sites.of(call);
}

}  // namespace

std::vector<Advice> findNeedlessAutograd(const Evidence& evidence) {
  const DeviceIndex& index = evidence.index;
  const Device& device = index.device;
  const std::vector<Range> ranges = evaluationsOf(evidence);
  // Without any backward pass or a count of saved tensors, a graph cannot be told from a cache.
  const bool canTell = !evidence.steps.backwardPasses.empty() ||
                       (!device.moduleCalls.empty() && device.moduleCalls.front().saved);
  // A first step that runs out of memory has not got to its backward pass.
  const bool mayTrain = evidence.steps.backwardPasses.empty() && evidence.steps.list.size() < 2;
  const auto atPeak = firstEndingFrom(ranges, evidence.peak);
  if (!canTell || mayTrain || atPeak == ranges.end() || !atPeak->contains(evidence.peak)) return {};

  Advice advice{.kind = Advice::Kind::Autograd};
  for (const Range range : ranges) {
    const std::vector<Call> calls = callsIn(index, range);
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const std::optional<Moment> freed = dropGraph(evidence, calls[i], advice.rewrite);
      if (!freed) continue;
      if (range == *atPeak && advice.site == SiteId())
        advice.site = lineOfEvaluation(evidence, calls[i].first);
      if (*freed == kNever) continue;
      // The graph also kept what comes up to the next call: the tensors of the loss, and that call's input.
      // They are known by going with it.
      const bool isLast = i + 1 == calls.size();
      const BlockId end = isLast ? device.blocksBornBefore(range.last + 1) : calls[i + 1].first;
      for (BlockId id = calls[i].end; id < end && !isLast; ++id) {
        const Moment itsEnd = device.blocks[id].freed;
        if (itsEnd != kNever && evidence.nextAllocationAfter(itsEnd) == evidence.nextAllocationAfter(*freed))
          advice.rewrite.shortened.push_back({id, device.blocks[calls[i + 1].end - 1].born + 1});
      }
    }
  }
  return {std::move(advice)};
}

std::vector<Advice> findKeptGradients(const Evidence& evidence) {
  const Device& device = evidence.index.device;
  const std::vector<Range>& updates = evidence.steps.optimizerSteps;
  const auto updateOf = [&](BlockId id) {
    const auto update = firstEndingFrom(updates, device.blocks[id].born);
    const bool isKept = evidence.categories[id] == Category::Gradients && update != updates.end() &&
                        update->last < device.blocks[id].freed &&
                        (update + 1 == updates.end() || device.blocks[id].freed < update[1].first);
    return isKept ? update : updates.end();
  };
  if (std::ranges::none_of(evidence.atPeak, [&](BlockId id) {
        return updateOf(id) != updates.end() && updateOf(id)->last < evidence.peak;
      }))
    return {};
  Advice advice{.kind = Advice::Kind::Gradients};
  for (BlockId id{}; id < device.blocks.size(); ++id) {
    if (evidence.categories[id] != Category::Gradients || updateOf(id) == updates.end()) continue;
    advice.rewrite.shortened.push_back({id, updateOf(id)->last + 1});
    const BlockId ofUpdate = device.blocksBornBefore(updateOf(id)->first);
    const bool allocates =
        ofUpdate < device.blocks.size() && updateOf(id)->contains(device.blocks[ofUpdate].born);
    if (allocates || advice.site == SiteId()) advice.site = evidence.index.siteOf(allocates ? ofUpdate : id);
  }
  return {std::move(advice)};
}

std::vector<Advice> findForeachTemporaries(const Evidence& evidence) {
  const DeviceIndex& index = evidence.index;
  const Device& device = index.device;
  if (evidence.steps.phaseAt(evidence.peak) != Phase::Optimizer) return {};
  const auto isForeach = index.stacks.derive<char>(false, [&](char outer, StackId stack) {
    return static_cast<char>(
        outer || index.stacks.function(index.stacks.innermost(stack)).starts_with("_multi_tensor_"));
  });
  Advice advice{.kind = Advice::Kind::Foreach};
  for (const Range update : evidence.steps.optimizerSteps) {
    // One parameter at a time, it holds a root and a quotient, and still the quotient of the one before.
    Rewrite::Added most;
    Bytes previous = 0;
    const Moment after = evidence.nextAllocationAfter(update.last);
    for (BlockId id = device.blocksBornBefore(update.first);
         id < device.blocks.size() && device.blocks[id].born < after; ++id) {
      const Block& block = device.blocks[id];
      if (!isForeach[block.stack] || block.freed >= after) continue;
      advice.rewrite.shortened.push_back({id, block.born});
      const Bytes needed = (2 * block.size) + std::exchange(previous, block.size);
      if (needed > most.bytes) most = {block.born, block.born + 1, needed, id};
    }
    if (most.bytes == 0) continue;
    advice.rewrite.added.push_back(most);
    advice.site = index.siteOf(most.like);
  }
  return {std::move(advice)};
}

}  // namespace tidemark
