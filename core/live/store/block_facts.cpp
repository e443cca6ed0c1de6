#include "core/live/store/block_facts.h"

namespace tidemark::live {

void FactFilter::startSearch(Field nextSerial) {
  ++search_;
  bornInSearch_ = nextSerial;
}

void FactFilter::hold(BlockFacts& block, const Held& held, Field now) {
  if (block.serial >= bornInSearch_ || std::exchange(block.foundBy, search_) == search_) return;
  const Held before = std::exchange(block.held, held);
  if (before.holder != held.holder || before.shape != held.shape) sink_(Record(held, now));
}

void FactFilter::settle(BlockFacts& block, Held where, const Search& end, Field now) {
  // A near search says nothing against a holder that is far.
  if (end.stage == Search::CutShort || (end.stage == Search::Near && block.held.far)) return;
  where.holder = where.inHeap ? 0 : end.holderOfRest;
  where.far = where.holder != 0;
  hold(block, where, now);
}

void FactFilter::name(BlockFacts& block, const Named& named, std::string_view text, Field now) {
  // Of tied weights, the first name stands, as in named_parameters().
  if (!block.name.empty() || text.empty()) return;
  block.name = text;
  block.purpose = named.purpose;
  sink_(Record(named, now, text));
}

void FactFilter::describeOrigin(const Origin& origin, std::string_view fact, std::string_view vaguer,
                                Field now) {
  if (origin.id == 0 || fact.empty()) return;
  const auto [entry, added] = origins_.try_emplace({origin.id, origin.fact});
  OriginFact& known = entry->second;
  if (added) known = {std::string(fact), std::string(vaguer)};
  if (known.vaguer != vaguer) known.vaguer.clear();
  const bool changes = known.text != fact && known.text != known.vaguer;
  if (changes) known.text = known.vaguer;
  if (added || changes) define_(Record(origin, now, known.text));
}

void FactFilter::save(BlockFacts& block, Field origin, std::string_view node, Field now) {
  if (!std::exchange(block.isSaved, true))
    describeOrigin({origin, Origin::SavedByNode}, node, "autograd", now);
}

void FactFilter::restate(const BlockFacts& block, Field device, Field address, Field now, const Sink& sink) {
  if (!block.name.empty()) sink(Record(Named{device, address, block.purpose}, now, block.name));
  if (block.held.holder != 0) sink(Record(block.held, now));
}

}  // namespace tidemark::live
