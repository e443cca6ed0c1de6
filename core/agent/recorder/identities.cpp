#include "core/agent/recorder/identities.h"

#include "core/agent/recorder/mix.h"

namespace tidemark::agent {
namespace {

constexpr std::uint32_t kMostRepeats = 31;
/// Beyond these, a new shape has only its type.
constexpr std::size_t kMostShapes = 50'000;
/// A block's last use shows only if its whole life is observed, and it may last into the next step.
constexpr std::uint8_t kStepsObserved = 3;

std::uint64_t hashOf(const TensorShape& shape) {
  std::uint64_t hash = mix(0, shape.type);
  for (const std::int64_t size : shape.sizes) hash = mix(hash, size);
  return hash;
}

}  // namespace

[[gnu::cold, gnu::noinline]] live::Field Identities::numberShape(const TensorShape& shape) {
  if (shape.type == TensorShape::kUnknownType) return 0;
  const std::uint64_t key = hashOf(shape);
  if (const auto known = shapes_.find(key); known != shapes_.end()) return known->second;

  const bool withSizes = shapes_.size() < kMostShapes;
  const auto [entry, added] = shapes_.try_emplace(withSizes ? key : shape.type, shapes_.size() + 1);
  if (added) {
    std::string sizes;
    for (const std::int64_t size : shape.sizes) sizes += (sizes.empty() ? "" : ", ") + std::to_string(size);
    ring_.write(live::Shape{},
                live::joinTexts(TorchLayout::typeName(shape.type), withSizes ? "[" + sizes + "]" : ""));
  }
  return entry->second;
}

Identities::Origin& Identities::moveTo(std::uint64_t key) {
  // A loop comes to its origins in the same order each time, which spares a lookup.
  if (current_ < origins_.size() && origins_[current_].key == key) return origins_[current_++];
  const auto [known, added] = originIds_.try_emplace(key, origins_.size() + 1);
  if (added) origins_.push_back({key});
  current_ = known->second;
  return origins_[current_ - 1];
}

live::Identity Identities::identify(live::Field stack, live::Field module) {
  Making& state = making();
  const TensorShape shape = std::exchange(state.shape, {});
  // One call may make several tensors, which are told apart by their order.
  const std::uint64_t place = pairKey(stack, module);
  state.repeats =
      std::exchange(state.lastPlace, place) == place ? std::min(state.repeats + 1, kMostRepeats) : 0;
  Origin& origin = moveTo(mix(mix(0, place), pairKey(state.repeats, (shape.type << 8) + shape.sizes.size())));
  __builtin_prefetch(&origin + 1);

  ++allocations_;
  observed_ += wantsToObserve();
  if (!origin.observed || origin.allocations < kStepsObserved || state.operatorName) [[unlikely]]
    lookAt(origin, state);
  if (const std::uint64_t key = hashOf(shape); std::exchange(origin.shapeKey, key) != key)
    origin.shape = numberShape(shape);
  return {current_, origin.shape};
}

[[gnu::cold, gnu::noinline]] void Identities::lookAt(Origin& origin, const Making& state) {
  // Told each time, since an origin may have several: the last of a long row stands for all that follow.
  if (state.operatorName) {
    ring_.write(live::Origin{current_, live::Origin::Operator},
                live::joinTexts(state.operatorName, state.outermostOperator));
  }
  if (!origin.observed) {
    // The hook may have come in while this operator was running, so it takes two looks to say that there is
    // none.
    origin.observed = state.operatorName || (seesOperators && std::exchange(origin.lookedAt, true));
  }
  if (origin.observed && origin.allocations == kStepsObserved) return;
  origin.allocations = std::min<std::uint8_t>(origin.allocations + 1, kStepsObserved);
  observeAgainFor(origin);
  origin.lastSeen = allocations_;
}

void Identities::name(const Tensor& tensor, std::string_view name, live::Purpose purpose) {
  const Storage storage = TorchApi::storageOf(tensor);
  // A view is part of a flat block, which is no one's alone.
  if (storage.isRecorded() && TorchApi::get().bytesOf(tensor) == storage.bytes)
    ring_.write(live::Named{storage.device.code(), storage.data, purpose}, name);
}

/// An operator is seen only from its start. So to see one that was missed, this goes on until it is due
/// again.
void Identities::observeAgainFor(const Origin& origin) {
  constexpr std::uint64_t kAlwaysAffordable = 100'000;
  const std::uint64_t period = origin.observed || origin.lastSeen == 0 ? 0 : allocations_ - origin.lastSeen;
  const std::uint64_t length = kLeastObserved + period + (period / 4);
  if (observed_ + length < kAlwaysAffordable + (allocations_ / 50))
    observeUntil_ = std::max(observeUntil_, allocations_ + length);
}

[[gnu::cold, gnu::noinline]] Storage Identities::storageOf(TensorReader::Word tensor) {
  const TensorReader::TensorFacts* facts = reader_.tensor(tensor);
  return facts ? facts->storage : Storage();
}

void Identities::observeStart(const void* node) {
  if (!wantsToObserve() || !TorchApi::get().layout) return;
  reader_.memory.refresh();
  const TensorReader::NodeFacts& facts = reader_.nodeOrContext(numberOf(node));
  if (facts.className == "AccumulateGrad") return;
  for (const TensorReader::Word tensor : facts.tensors) {
    if (const Storage storage = storageOf(tensor); storage.isRecorded())
      ring_.write(live::SavedBy{storage.device.code(), storage.data}, facts.className);
  }
}

bool Identities::observeInputs(const void* scope, live::Field stack) {
  if (!TorchApi::get().layout) return true;
  reader_.memory.refresh();
  bool seesAll = true;
  for (const TensorReader::Word tensor : reader_.inputsOf(numberOf(scope))) {
    const Storage storage = storageOf(tensor);
    if (storage.isRecorded()) ring_.write(live::Used{storage.device.code(), storage.data, stack});
    seesAll &= storage.data != 0;
  }
  return seesAll;
}

void Identities::observeEnd(const void* node) {
  if (!wantsToObserve() || !TorchApi::get().layout) return;
  reader_.memory.refresh();
  const TensorReader::NodeFacts& facts = reader_.nodeOrContext(numberOf(node));
  for (const TensorReader::Word tensor : facts.tensors) {
    if (facts.className == "AccumulateGrad") {
      nameGradientOf(tensor);
    } else if (const Storage kept = storageOf(tensor); kept.isRecorded()) {
      ring_.write(live::Used{kept.device.code(), kept.data});
    }
  }
}

void Identities::nameGradientOf(TensorReader::Word tensor) {
  const TensorReader::TensorFacts* facts = reader_.tensor(tensor);
  const Storage parameter = facts ? facts->storage : Storage();
  const TensorReader::TensorFacts* gradient = facts ? reader_.tensor(facts->gradient) : nullptr;
  // A view is part of a bucket, which many gradients share.
  if (!gradient || !gradient->storage.isRecorded() || gradient->bytes != gradient->storage.bytes) return;
  ring_.write(live::OwnedBy{gradient->storage.device.code(), gradient->storage.data, live::Gradient,
                            parameter.device.code(), parameter.data});
}

}  // namespace tidemark::agent
