#include "core/analysis/modules/activation_meter.h"

namespace tidemark {

void ActivationMeter::startForward(Range call) {
  endForward();
  for (; !alive_.empty() && alive_.begin()->first <= call.first; alive_.erase(alive_.begin()))
    release(alive_.begin()->second);
  call_ = call;
}

void ActivationMeter::startBackward() {
  endForward();
  release(std::exchange(untilBackward_, {}));
}

void ActivationMeter::keep(Account account, const KeptStorage& storage) {
  Use& use = uses_[current_.emplace_back(account, storage.address)];
  if (use.count++ > 0) return;
  Total& total = totals_[account];
  total.now += use.bytes = storage.bytes;
  total.highest = std::max(total.highest, total.now);
}

/// A graph is let go when the first block is freed that its call both made and kept.
void ActivationMeter::endForward() {
  if (current_.empty()) return;
  HashSet<Address> kept;
  for (const auto& [account, address] : current_) kept.insert(address);
  std::optional<Moment> end;
  for (BlockId id = device_.blocksBornBefore(call_.first + 1);
       id < device_.blocks.size() && device_.blocks[id].born <= call_.last; ++id) {
    const Block& block = device_.blocks[id];
    if (block.released > call_.last && kept.contains(block.address))
      end = std::min(end.value_or(kNever), block.released);
  }
  if (end) {
    alive_.emplace(*end, std::move(current_));
  } else {
    untilBackward_.insert(untilBackward_.end(), current_.begin(), current_.end());
  }
  current_.clear();
}

void ActivationMeter::release(const Graph& graph) {
  for (const auto& key : graph) {
    const auto use = uses_.find(key);
    if (--use->second.count > 0) continue;
    totals_[key.first].now -= use->second.bytes;
    uses_.erase(use);
  }
}

}  // namespace tidemark
