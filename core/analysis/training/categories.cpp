#include "core/analysis/training/categories.h"

#include "core/index/device_index.h"

namespace tidemark {
namespace {

/// Walks ranges that are in order alongside moments that never decrease.
class RangeCursor {
 public:
  explicit RangeCursor(const std::vector<Range>& ranges) : ranges_(ranges) {}

  /// The range that holds `moment`, else the next one, else null; or the one `ahead` of that.
  const Range* from(Moment moment, std::size_t ahead = 0) {
    while (index_ < ranges_.size() && ranges_[index_].last < moment) ++index_;
    return index_ + ahead < ranges_.size() ? &ranges_[index_ + ahead] : nullptr;
  }

  bool holds(Moment moment) { return from(moment) && from(moment)->first <= moment; }

 private:
  const std::vector<Range>& ranges_;
  std::size_t index_ = 0;
};

class Categorizer {
 public:
  Categorizer(const DeviceIndex& index, const Steps& steps)
      : device_(index.device),
        roles_(index.roles()),
        steps_(steps),
        step_(steps_.list),
        pass_(steps_.backwardPasses),
        update_(steps_.optimizerSteps) {
    // A gradient that is made once and then accumulated in place lives as long as the model. Where gradients
    // are made anew every step, a block from the backward pass that stays is something else: a workspace.
    if (steps_.list.size() < 2) return;
    const Range& step = steps_.list[steps_.list.size() > 2 ? steps_.list.size() - 2 : 1];
    const auto pass = firstEndingFrom(steps_.backwardPasses, step.first);
    if (pass == steps_.backwardPasses.end()) return;
    std::size_t made = 0;
    index.live.forEach(pass->last, device_.blocksBornBefore(pass->first),
                       [&](BlockId id) { made += device_.blocks[id].freed > endOfPass(*pass); });
    gradientsAreRemade_ = made > 1;
  }

  /// Call it in the order of allocation.
  Category of(const Block& block) {
    const StackRole& role = roles_[block.stack];
    if (role.role == Role::Communication) return Category::Communication;
    if (role.makesCache && !role.backward) return Category::KvCache;
    if (role.makesWorkspace && block.freed == kNever) return Category::Workspace;
    if (role.makesState) return Category::OptimizerState;
    if (role.role == Role::Setup && !role.backward) {
      return block.freed == kNever || endsAfterAStep(block) ? Category::Parameters : Category::Temporaries;
    }
    if (block.born == 0)
      return role.role == Role::Optimizer && block.freed == kNever && device_.has.history
                 ? Category::OptimizerState
                 : Category::Other;
    if (role.backward) return fromBackward(block, role);
    const bool unnamed = block.stack == NoStack;
    if (role.role == Role::Optimizer || (role.role == Role::Unknown && update_.holds(block.born))) {
      return fromOptimizer(block);
    }
    return unnamed ? Category::Other : fromForward(block, role);
  }

 private:
  bool endsAfterAStep(const Block& block) {
    const Range* step = step_.from(block.born, step_.holds(block.born) ? 1 : 0);
    return step ? block.freed > step->last : steps_.list.empty() && block.freed > device_.lastMoment() / 2;
  }

  /// Still alive when the step after its own ends, and that step is not just the one the trace stops in.
  bool persists(const Block& block) {
    const Range* next = step_.from(block.born, step_.holds(block.born) ? 1 : 0);
    return next && block.freed > next->last;
  }

  /// The last backward operator's temporaries are freed after the last allocation, so the pass is taken to
  /// end just before the next one.
  Moment endOfPass(const Range& pass) const {
    const auto update = firstEndingFrom(steps_.optimizerSteps, pass.last);
    const BlockId next = device_.blocksBornBefore(pass.last + 1);
    const Moment nextAlloc =
        next < device_.blocks.size() ? device_.blocks[next].born : device_.lastMoment() + 1;
    const bool updates = update != steps_.optimizerSteps.end() && update->first <= nextAlloc;
    if (updates && update->first > pass.last + 1) return update->first - 1;
    // Otherwise the frees that follow the pass may include those of zero_grad(), which are not part of it.
    // They start at the first free that has a stack of the trainer's.
    const Moment limit = updates ? std::min(update->last + 1, nextAlloc) : nextAlloc;
    Moment end = pass.last;
    while (end + 1 < limit && !freesFromTrainer(device_.events[end])) ++end;
    return end;
  }

  bool freesFromTrainer(const Event& event) const {
    if (event.action > Action::FreeCompleted) return false;
    const StackId stack = device_.blocks[event.subject].freeStack;
    return stack != kEmptyStack && !roles_[stack].backward;
  }

  Category fromBackward(const Block& block, const StackRole& role) {
    if (role.role == Role::Module) return Category::Activations;  // recomputed from a checkpoint
    const Range* pass = pass_.from(block.born);
    if (pass != lastPass_) passEnd_ = endOfPass(*pass);
    lastPass_ = pass;
    // The first block of a pass is the gradient of the loss itself. It outlasts the pass, because the call of
    // backward() holds it, but it is no parameter's gradient.
    if (block.freed <= passEnd_ || (block.born == pass->first && block.stack != BackwardPass))
      return Category::Temporaries;
    return gradientsAreRemade_ && persists(block) ? Category::Other : Category::Gradients;
  }

  Category fromOptimizer(const Block& block) {
    const Range* step = step_.from(block.born);
    const Range* update = update_.from(block.born);
    // If the trace ends inside a later update, that update's scratch space has not been freed yet.
    const bool cutOff = update && update != steps_.optimizerSteps.data() && block.freed == kNever &&
                        (update->last == device_.lastMoment() || oomFrom(block.born) != kNever);
    const Moment end = std::max(step ? step->last : device_.lastMoment(), update ? update->last : 0);
    return block.freed > end && !cutOff ? Category::OptimizerState : Category::Temporaries;
  }

  Moment oomFrom(Moment moment) const {
    const auto oom = std::ranges::lower_bound(device_.ooms, moment, {}, &Oom::moment);
    return oom == device_.ooms.end() ? kNever : oom->moment;
  }

  Category fromForward(const Block& block, const StackRole& role) {
    const bool inStep = step_.holds(block.born);
    const Range* step = step_.from(block.born);
    const Moment stepEnd = inStep ? step->last : device_.lastMoment();
    if (!inStep && role.role != Role::Module) {
      return step && block.freed < step->first ? Category::Temporaries : Category::Other;
    }
    if (persists(block)) return Category::Other;
    const Range* pass = pass_.from(block.born);
    const Moment oom = oomFrom(block.born);
    if (pass && pass->first > block.born && pass->first <= stepEnd) {
      if (block.freed > pass->first) return Category::Activations;
      // After an OOM that the program caught, this pass belongs to a second try.
      if (oom > pass->first) return Category::Temporaries;
    }
    // No backward pass follows: the step failed, the trace ends, or this is inference or comes after it.
    const Moment stop = std::min(oom, stepEnd);
    const bool inForward = role.role == Role::Module || steps_.phaseAt(block.born) == Phase::Forward;
    if (block.freed <= stop) return Category::Temporaries;
    const bool interrupted = stop < stepEnd || stop == device_.lastMoment();
    return inForward && (interrupted || block.freed != kNever) ? Category::Activations : Category::Other;
  }

  const Device& device_;
  const Roles& roles_;
  const Steps& steps_;
  RangeCursor step_;
  RangeCursor pass_;
  RangeCursor update_;
  const Range* lastPass_ = nullptr;
  Moment passEnd_ = 0;
  bool gradientsAreRemade_ = false;
};

/// A parameter made straight on the device, by `nn.Parameter(torch.randn(...))` or `requires_grad=True`, has
/// no telling frame. But it is there before the first step, and has a gradient of its size that nothing else
/// claims.
void findParametersByGradient(const DeviceIndex& index, const Steps& found,
                              std::vector<Category>& categories) {
  const Device& device = index.device;
  const std::vector<Range>& steps = found.list;
  if (steps.empty() || device.blocksBornBefore(1) > 0) return;
  HashMap<Bytes, std::int64_t> unclaimed;
  HashMap<Bytes, std::vector<BlockId>> candidates;
  const auto pass = firstEndingFrom(found.backwardPasses, steps.front().first);
  if (pass == found.backwardPasses.end()) return;
  index.live.forEach(pass->last, BlockId(), [&](BlockId id) {
    const Block& block = device.blocks[id];
    unclaimed[block.requested] +=
        (categories[id] == Category::Gradients) - (categories[id] == Category::Parameters);
    if (categories[id] == Category::Other && block.born < steps.front().first &&
        !StackTable::isPlaceholder(block.stack))
      candidates[block.requested].push_back(id);
  });
  for (const auto& [size, blocks] : candidates) {
    if (std::ssize(blocks) > unclaimed[size]) continue;
    for (const BlockId id : blocks) categories[id] = Category::Parameters;
  }
}

}  // namespace

std::vector<Category> inferCategories(const DeviceIndex& index, const Steps& steps) {
  Categorizer categorizer(index, steps);
  std::vector<Category> categories;
  categories.reserve(index.device.blocks.size());
  for (const Block& block : index.device.blocks) {
    stopIfCancelled(categories.size());
    categories.push_back(categorizer.of(block));
  }
  findParametersByGradient(index, steps, categories);
  return categories;
}

std::vector<Category> Breakdown::ranked() const {
  std::vector<Category> categories;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] > 0) categories.push_back(static_cast<Category>(i));
  }
  std::ranges::stable_sort(categories, std::greater(), [&](Category category) { return (*this)[category]; });
  return categories;
}

Breakdown breakDown(const Device& device, std::span<const Category> categories,
                    std::span<const BlockId> blocks) {
  Breakdown breakdown;
  for (const BlockId id : blocks) {
    const Block& block = device.blocks[id];
    breakdown.bytes[static_cast<int>(categories[id])] += block.requested;
    breakdown.rounding += block.size - block.requested;
  }
  return breakdown;
}

}  // namespace tidemark
