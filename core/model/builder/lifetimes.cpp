#include "core/model/builder/lifetimes.h"

#include "core/base/large_vector.h"
#include "core/model/limits.h"

namespace tidemark {
namespace {

class Pairing {
 public:
  Pairing(const DeviceTrace& trace, const std::vector<Context>& contexts, Device& device)
      : contexts_(contexts),
        device_(device),
        blockSizes_(trace.blockSizes),
        lateFacts_(trace.lateFacts),
        hasFreeRequests_(std::ranges::any_of(
            trace.events, [](const TraceEvent& event) { return event.action == Action::FreeRequested; })) {
    if (trace.finalState) latest_.reserve(trace.finalState->blocks.size());
    if (!trace.initialState) return;
    for (const Block& block : trace.initialState->blocks) latest_[block.address] = addBlock(block);
  }

  void add(const TraceEvent& event) {
    addFactsDue();
    // Threads read the clock before they take the allocator's lock, so times can step back.
    now_ = std::max(now_, event.time);
    switch (event.action) {
      case Action::Alloc:
        allocate(event, event.stack);
        if (allocs_ < blockSizes_.size()) device_.blocks.back().size = blockSizes_[allocs_++];
        break;
      case Action::FreeRequested:
      case Action::FreeCompleted: free(event); break;
      case Action::Oom: addOom(event); break;
      case Action::Annotate: annotate(event); break;
      case Action::Other: emit(Action::Other, 0); break;
      default: changeSegment(event);
    }
    while (device_.events.size() > position_ + 1 + repairs.added.size()) repairs.added.push_back(position_);
    ++position_;
  }

  /// Those that come before the next event.
  void addFactsDue() {
    for (; !lateFacts_.empty() && lateFacts_.front().position <= position_;
         lateFacts_ = lateFacts_.subspan(1)) {
      const LateFact& fact = lateFacts_.front();
      const BlockId block = liveAt(fact.address);
      if (block == kNoBlock) continue;
      if (const auto* name = std::get_if<BlockName>(&fact.what)) {
        names.push_back({block, *name});
      } else if (const auto* use = std::get_if<Use>(&fact.what)) {
        uses.push_back({block, {device_.lastMoment(), use->stack}});
      } else {
        sightings.emplace_back(block, std::get<Sighting>(fact.what)).value.moment = device_.lastMoment();
      }
    }
  }

  /// Makes the blocks that are left equal those of `state`.
  void anchor(const DeviceState& state) {
    std::vector<Block> unrecorded;
    std::vector<bool> confirmed(device_.blocks.size() + state.blocks.size());
    BlockId next;
    for (const Block& final : state.blocks) {
      const BlockId id = latestAt(final.address, next);
      if (id == kNoBlock) {
        confirmed[addBlock(final)] = true;
      } else if (Block& block = device_.blocks[id];
                 block.freed == kNever && block.requested == final.requested) {
        confirmed[id] = true;
        next = id + 1;
        block.size = final.size;
        if (block.stack == kEmptyStack) block.stack = final.stack;
        if (final.released == 0 && block.released == kNever) {
          block.released = emit(Action::FreeRequested, id);
          ++repairs.halfFrees;
        }
      } else {
        unrecorded.push_back(final);
      }
    }
    for (BlockId id{}; id < device_.blocks.size(); ++id) {
      if (device_.blocks[id].freed == kNever && !confirmed[id]) endUnrecorded(id);
    }
    for (Block block : unrecorded) {
      block.born = emit(Action::Alloc, device_.blocks.size());
      if (block.released == 0) block.released = emit(Action::FreeRequested, device_.blocks.size());
      addBlock(block);
      ++repairs.missingAllocs;
    }
  }

  /// Blocks older than the trace are met along the way. The longest-lived go to the bottom.
  void moveOlderBlocksFirst() {
    if (older_.empty()) return;
    std::vector<Block>& blocks = device_.blocks;
    std::ranges::stable_sort(older_, std::greater(), [&](BlockId id) { return blocks[id].freed; });
    std::vector<Block> olderBlocks;
    std::vector<BlockId> newId(blocks.size());
    for (const BlockId id : older_) {
      newId[id] = BlockId(olderBlocks.size());
      olderBlocks.push_back(blocks[id]);
    }
    BlockId next(blocks.size());
    for (std::size_t id = blocks.size(); id-- > 0;) {
      if (blocks[id].born == 0) continue;
      newId[id] = --next;
      blocks[next] = blocks[id];
    }
    std::ranges::copy(olderBlocks, blocks.begin());
    for (Event& event : device_.events) {
      if (event.action <= Action::FreeCompleted) event.subject = newId[event.subject];
    }
    for (auto& entry : lateMetadata) entry.block = newId[entry.block];
    for (auto& entry : names) entry.block = newId[entry.block];
    for (auto& entry : uses) entry.block = newId[entry.block];
    for (auto& entry : sightings) entry.block = newId[entry.block];
  }

  Repairs repairs;
  std::vector<BlockAttribute<StringId>::Entry> lateMetadata;
  std::vector<BlockAttribute<BlockName>::Entry> names;
  std::vector<BlockAttribute<Sighting>::Entry> sightings;
  std::vector<BlockAttribute<Use>::Entry> uses;

 private:
  Moment emit(Action action, std::uint32_t subject) {
    // Field by field: copying an Event that was just put together stalls the processor.
    Event& event = device_.events.emplace_back();
    event.time = now_;
    event.subject = subject;
    event.action = action;
    return device_.lastMoment();
  }

  BlockId addBlock(const Block& block) {
    total_ += std::max(block.requested, block.size);
    limits::check(total_, limits::kTotalBytes, "bytes allocated in all");
    const BlockId id = device_.endOfBlocks();
    if (block.born == 0) older_.push_back(id);
    device_.blocks.push_back(block);
    return id;
  }

  void allocate(const TraceEvent& event, StackId stack) {
    const auto [slot, isNew] = latest_.try_emplace(event.address);
    if (!isNew && device_.blocks[slot->second].freed == kNever) endUnrecorded(slot->second);
    slot->second = addBlock({.address = event.address,
                             .requested = event.size,
                             .born = emit(Action::Alloc, device_.blocks.size()),
                             .stack = stack,
                             .context = event.context});
  }

  void free(const TraceEvent& event) {
    const bool completes = event.action == Action::FreeCompleted;
    const auto [slot, isNew] = latest_.try_emplace(event.address);
    if (isNew) {
      // The trace may open between the two halves of a free.
      const bool releasedBefore = completes && hasFreeRequests_;
      slot->second = addBlock({.address = event.address,
                               .requested = event.size,
                               .released = releasedBefore ? 0 : kNever,
                               .context = event.context});
    } else if (const Block& last = device_.blocks[slot->second];
               (completes ? last.freed : last.released) != kNever) {
      allocate(event, kEmptyStack);
      ++repairs.missingAllocs;
    }
    Block& block = device_.blocks[slot->second];
    const Moment moment = emit(event.action, slot->second);
    if (block.freeStack == kEmptyStack) block.freeStack = event.stack;
    if (completes) block.freed = moment;
    if (block.released != kNever) return;
    block.released = moment;
    repairs.halfFrees += completes && block.born != 0;
  }

  void endUnrecorded(BlockId id) {
    Block& block = device_.blocks[id];
    if (block.released != kNever && block.released != 0) {
      block.freed = block.released;
      device_.events[block.freed - 1].action = Action::FreeCompleted;
      ++repairs.halfFrees;
    } else {
      block.freed = emit(Action::FreeCompleted, id);
      block.released = std::min(block.released, block.freed);
      ++repairs.missingFrees;
    }
  }

  void changeSegment(const TraceEvent& event) {
    total_ += event.size;
    limits::check(total_, limits::kTotalBytes, "bytes allocated in all");
    const Moment moment = emit(event.action, device_.segmentChanges.size());
    device_.segmentChanges.push_back({event.address, event.size, moment, event.stack, event.context});
  }

  void addOom(const TraceEvent& event) {
    Oom oom{emit(Action::Oom, device_.ooms.size()), event.size, {}, event.stack, event.context};
    if (event.address <= limits::kBlockBytes) oom.driverFree = event.address;
    device_.ooms.push_back(oom);
  }

  void annotate(const TraceEvent& event) {
    emit(Action::Other, 0);
    if (const BlockId block = liveAt(event.address); block != kNoBlock)
      lateMetadata.push_back({block, contexts_[event.context].metadata});
  }

  /// Blocks that lie side by side were often made in turn, and a right guess saves a cache miss.
  BlockId latestAt(Address address, BlockId guess) const {
    if (guess < device_.blocks.size() && device_.blocks[guess].address == address &&
        device_.blocks[guess].freed == kNever && device_.blocks[guess].born != 0)
      return guess;
    const auto known = latest_.find(address);
    return known == latest_.end() ? kNoBlock : known->second;
  }

  BlockId liveAt(Address address) const {
    const auto known = latest_.find(address);
    return known != latest_.end() && device_.blocks[known->second].freed == kNever ? known->second : kNoBlock;
  }

  const std::vector<Context>& contexts_;
  Device& device_;
  const std::vector<Bytes>& blockSizes_;
  /// Those that are still to come.
  std::span<const LateFact> lateFacts_;
  std::size_t allocs_ = 0;
  std::uint32_t position_ = 0;
  bool hasFreeRequests_;
  HashMap<Address, BlockId> latest_;  // the last block seen at each address, freed or not
  std::vector<BlockId> older_;
  Microseconds now_ = 0;
  Bytes total_ = 0;
};

}  // namespace

Repairs pairLifetimes(const DeviceTrace& trace, const std::vector<Context>& contexts, Device& device) {
  const std::size_t finalBlocks = trace.finalState ? trace.finalState->blocks.size() : 0;
  reserveLarge(device.events, trace.events.size());
  const std::size_t initialBlocks = trace.initialState ? trace.initialState->blocks.size() : 0;
  // Untouched pages cost nothing, and growing would copy the largest table.
  reserveLarge(device.blocks, trace.events.size() + initialBlocks + finalBlocks);
  Pairing pairing(trace, contexts, device);
  for (const TraceEvent& event : trace.events) pairing.add(event);
  pairing.addFactsDue();
  if (trace.finalState) pairing.anchor(*trace.finalState);
  pairing.moveOlderBlocksFirst();
  device.lateMetadata = BlockAttribute<StringId>(std::move(pairing.lateMetadata));
  device.names = BlockAttribute<BlockName>(std::move(pairing.names));
  device.sightings = BlockAttribute<Sighting>(std::move(pairing.sightings));
  device.uses = BlockAttribute<Use>(std::move(pairing.uses));
  return pairing.repairs;
}

}  // namespace tidemark
