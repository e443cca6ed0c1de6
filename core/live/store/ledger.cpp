#include "core/live/store/ledger.h"

#include <ranges>

namespace tidemark::live {
namespace {

/// Made-up addresses, for an allocator that gives totals alone.
constexpr Field kBaselineAddress = 1;
constexpr Field kTotalAddress = Field{1} << 60;

Field sizeOf(const Alloc& alloc) {
  return std::max(alloc.size, alloc.requested);
}

template <class Live>
std::vector<const Live*> oldestFirst(const HashMap<Field, Live>& all) {
  std::vector<const Live*> ordered;
  ordered.reserve(all.size());
  for (const Live& each : all | std::views::values) ordered.push_back(&each);
  std::ranges::sort(ordered, {}, [](const Live* each) { return each->facts.serial; });
  return ordered;
}

}  // namespace

Ledger::DeviceLedger& Ledger::device(Field code) {
  const std::size_t slot = code % 256;  // PyTorch's index is one byte
  if (slot >= devices_.size()) devices_.resize(slot + 1);
  return devices_[slot];
}

void Ledger::add(const Record& record) {
  now_ = record.time;
  switch (record.kind) {
    case Kind::Alloc: return allocate(record);
    case Kind::OlderBlock: return adopt(record.as<OlderBlock>());
    case Kind::Release:
    case Kind::Free: return free(record);
    case Kind::OlderSegment:
    case Kind::Reserve:
    case Kind::Unreserve: return changeSegment(record);
    case Kind::HeapAlloc: holdHeapSample(record.as<HeapAlloc>()); break;
    case Kind::HeapFree:
      if (!dropHeapSample(record.as<HeapFree>().address)) return;
      break;
    case Kind::Totals: return matchTotals(record.as<Totals>());
    case Kind::Sample: {
      const auto sample = record.as<Sample>();
      Field& last = sample.series == Rss ? rss_.now : otherSamples_[{sample.series, sample.device}];
      if (std::exchange(last, sample.bytes) == sample.bytes) return;
      rss_.set(rss_.now);
      break;
    }
    case Kind::Enter:
    case Kind::Exit: rss_.set(record.as<Exit>().rss); break;
    case Kind::Oom: hasNewOom_ = true; break;
    case Kind::Step: step_ = record.as<Step>(); break;
    case Kind::Settings:
      if (std::exchange(settings_, record.text) == record.text) return;
      break;
    case Kind::Collection: collection_ = record.as<Collection>(); break;
    case Kind::Rank: rank_ = record.as<Rank>(); break;
    case Kind::Origin:
      return facts_.describeOrigin(record.as<Origin>(), record.texts().first, record.texts().second, now_);
    case Kind::Used:
      if (!find(record.as<Used>().device, record.as<Used>().address)) return;
      break;
    case Kind::Search: return addSearch(record);
    case Kind::Held:
    case Kind::Named:
    case Kind::OwnedBy:
    case Kind::SavedBy: return addFact(record);
    default:
      if (isDefinition(record.kind)) return define(record);
  }
  sink_(record);
}

void Ledger::define(const Record& record) {
  definitions_ += encoder_.encode(record);
  sink_(record);
}

Ledger::LiveBlock* Ledger::find(Field code, Field address) {
  HashMap<Field, LiveBlock>& blocks = device(code).blocks;
  const auto found = blocks.find(address);
  return found == blocks.end() ? nullptr : &found->second;
}

void Ledger::addFact(const Record& record) {
  // They all start with the block's device and address.
  const auto held = record.as<Held>();
  if (record.kind == Kind::Held && held.inHeap) {
    if (const auto sample = heap_.find(held.address); sample != heap_.end())
      facts_.hold(sample->second.facts, held, now_);
    return;
  }
  const auto owned = record.as<OwnedBy>();
  const LiveBlock* parameter =
      record.kind == Kind::OwnedBy ? find(owned.parameterDevice, owned.parameter) : nullptr;
  const std::string owner = parameter ? parameter->facts.name : "";
  LiveBlock* block = find(held.device, held.address);
  if (!block) return;
  const Field origin = block->state.identity.origin;
  switch (record.kind) {
    case Kind::Held: return facts_.hold(block->facts, held, now_);
    case Kind::Named: return facts_.name(block->facts, record.as<Named>(), record.text, now_);
    case Kind::SavedBy: return facts_.save(block->facts, origin, record.text, now_);
    default: break;
  }
  if (owned.purpose == Gradient) facts_.describeOrigin({origin, Origin::GradientOf}, owner, {}, now_);
  const std::string part(owned.purpose == Gradient ? "grad" : record.text);
  facts_.name(block->facts, record.as<Named>(), owner.empty() ? part : part + " of " + owner, now_);
}

void Ledger::addSearch(const Record& record) {
  const auto search = record.as<Search>();
  if (search.stage == Search::Starts) {
    facts_.startSearch(serial_);
  } else {
    for (DeviceLedger& ledger : devices_) {
      for (auto& [address, block] : ledger.blocks) {
        if (!block.state.released && address != kBaselineAddress)
          facts_.settle(block.facts, {block.state.block.device, address}, search, now_);
      }
    }
    for (auto& [address, sample] : heap_)
      facts_.settle(sample.facts, {.address = address, .inHeap = true}, search, now_);
  }
  sink_(record);
}

void Ledger::hold(DeviceLedger& ledger, const OlderBlock& state, bool older) {
  ledger.blocks[state.block.address] = {state, older, {serial_++}};
  if (!state.released) ledger.allocated.set(ledger.allocated.now + sizeOf(state.block));
  ledger.active.set(ledger.active.now + sizeOf(state.block));
  ledger.requested.set(ledger.requested.now + state.block.requested);
  ledger.peakAllocated = std::max(ledger.peakAllocated, ledger.allocated.now);
}

void Ledger::allocate(const Record& record) {
  const auto alloc = record.as<Alloc>();
  DeviceLedger& ledger = device(alloc.device);
  if (const auto known = ledger.blocks.find(alloc.address); known != ledger.blocks.end()) {
    // While PyTorch's profiler is on, CPU blocks are reported twice.
    if (known->second.state.block.requested == alloc.requested && !known->second.older) return;
    free(Record(Free{alloc.device, alloc.address}, now_));
  }
  hold(ledger, {.block = alloc, .identity = record.as<IdentifiedAlloc>().identity}, false);
  sink_(record);
}

void Ledger::adopt(OlderBlock older) {
  DeviceLedger& ledger = device(older.block.device);
  if (const auto known = ledger.blocks.find(older.block.address); known != ledger.blocks.end()) {
    OlderBlock& state = known->second.state;
    if (older.purpose == NoPurpose || std::exchange(state.purpose, older.purpose) == older.purpose ||
        !known->second.older)
      return;
    older = state;
  } else if (older.block.requested == 0) {
    return;
  } else {
    hold(ledger, older, true);
  }
  sink_(Record(older, now_));
}

void Ledger::free(const Record& record) {
  const auto freed = record.as<Free>();
  DeviceLedger& ledger = device(freed.device);
  const auto known = ledger.blocks.find(freed.address);
  if (known == ledger.blocks.end()) {
    // A block from before the recording. If its size is known, it was part of the baseline.
    const auto baseline = ledger.blocks.find(kBaselineAddress);
    if (freed.size == 0 || baseline == ledger.blocks.end()) return;
    Alloc rest = baseline->second.state.block;
    rest.size = rest.requested -= std::min(rest.requested, freed.size);
    free(Record(Free{freed.device, kBaselineAddress}, now_));
    if (rest.size > 0) allocate(Record(rest, now_));
    return;
  }
  if (!std::exchange(known->second.state.released, true))
    ledger.allocated.now -= sizeOf(known->second.state.block);
  if (record.kind == Kind::Free) {
    ledger.active.now -= sizeOf(known->second.state.block);
    ledger.requested.now -= known->second.state.block.requested;
    ledger.blocks.erase(known);
  }
  sink_(record);
}

void Ledger::holdHeapSample(const HeapAlloc& sample) {
  if (dropHeapSample(sample.address)) sink_(Record(HeapFree{sample.address}, now_));
  heap_[sample.address] = {sample, {serial_++}};
  heapBytes_.set(heapBytes_.now + sample.bytes);
}

bool Ledger::dropHeapSample(Field address) {
  const auto sample = heap_.find(address);
  if (sample == heap_.end()) return false;
  heapBytes_.now -= sample->second.state.bytes;
  heap_.erase(sample);
  return true;
}

void Ledger::changeSegment(const Record& record) {
  const auto change = record.as<OlderSegment>();
  DeviceLedger& ledger = device(change.device);
  const Field end = change.address + change.size;
  const auto keep = [&](OlderSegment piece, Field first, Field last) {
    if (first >= last) return;
    piece.address = first;
    piece.size = last - first;
    ledger.segments[first] = piece;
    ledger.reserved.now += piece.size;
  };
  // An unmapped range may be any part of what was mapped.
  for (auto above = ledger.segments.lower_bound(end); above != ledger.segments.begin();
       above = ledger.segments.lower_bound(end)) {
    const OlderSegment piece = std::prev(above)->second;
    if (piece.address + piece.size <= change.address) break;
    ledger.segments.erase(piece.address);
    ledger.reserved.now -= piece.size;
    keep(piece, piece.address, change.address);
    keep(piece, end, piece.address + piece.size);
  }
  if (record.kind != Kind::Unreserve) keep(change, change.address, end);
  ledger.reserved.set(ledger.reserved.now);
  ledger.peakReserved = std::max(ledger.peakReserved, ledger.reserved.now);
  sink_(record);
}

void Ledger::matchTotals(const Totals& totals) {
  DeviceLedger& ledger = device(totals.device);
  Kind grows = Kind::Reserve;
  if (!std::exchange(ledger.onlyTotals, true)) {
    if (totals.allocated > ledger.allocated.now) {
      const Field unseen = totals.allocated - ledger.allocated.now;
      adopt({{.device = totals.device, .address = kBaselineAddress, .requested = unseen, .size = unseen}});
    }
    if (ledger.segments.empty()) grows = Kind::OlderSegment;
    while (!ledger.segments.empty()) {
      Record returned(ledger.segments.begin()->second, now_);
      returned.kind = Kind::Unreserve;
      changeSegment(returned);
    }
  }
  if (totals.reserved == ledger.reserved.now) return;
  const auto [low, high] = std::minmax({totals.reserved, ledger.reserved.now});
  Record change(Reserve{.device = totals.device,
                        .address = kTotalAddress + low,
                        .size = high - low,
                        .expandable = true,
                        .onlyTotal = true},
                now_);
  change.kind = totals.reserved > ledger.reserved.now ? grows : Kind::Unreserve;
  changeSegment(change);
}

void Ledger::restateDefinitions(const Sink& sink) const {
  Decoder().decode(definitions_, sink);
}

void Ledger::restateState(const Sink& sink) const {
  if (rank_) sink(Record(*rank_, now_));
  if (collection_) sink(Record(*collection_, now_));
  if (settings_) sink(Record(Settings{}, now_, *settings_));
  for (const DeviceLedger& ledger : devices_) {
    for (const OlderSegment& segment : ledger.segments | std::views::values) sink(Record(segment, now_));
    for (const LiveBlock* block : oldestFirst(ledger.blocks)) {
      sink(Record(block->state, now_));
      FactFilter::restate(block->facts, block->state.block.device, block->state.block.address, now_, sink);
    }
  }
  for (const LiveSample* sample : oldestFirst(heap_)) {
    HeapAlloc older = sample->state;
    older.older = true;
    sink(Record(older, now_));
    FactFilter::restate(sample->facts, kCpu, older.address, now_, sink);
  }
  if (step_) sink(Record(*step_, now_));
  if (rss_.now != 0) sink(Record(Sample{Rss, rss_.now}, now_));
  for (const auto& [key, bytes] : otherSamples_) {
    sink(Record(Sample{key.first, bytes, key.second}, now_));
  }
}

std::vector<Ledger::Gauge*> Ledger::gauges() {
  std::vector all{&rss_, &heapBytes_};
  for (DeviceLedger& ledger : devices_)
    all.append_range(std::array{&ledger.requested, &ledger.allocated, &ledger.active, &ledger.reserved});
  return all;
}

std::vector<Highlight> Ledger::takeHighlights() {
  std::vector<Highlight> highlights;
  if (std::exchange(hasNewOom_, false)) highlights.push_back({Highlight::Oom});
  for (Field counter = 0; Gauge* gauge : gauges()) {
    const bool isSampled = gauge == &rss_ || gauge == &heapBytes_;
    if (std::exchange(gauge->hasNewPeak, false))
      highlights.push_back({isSampled ? Highlight::SampledPeak : Highlight::Peak, counter});
    ++counter;
  }
  return highlights;
}

void Ledger::forgetPeaks() {
  for (Gauge* gauge : gauges()) gauge->peak = gauge->now;
}

Ledger::Peaks Ledger::takePeaks() {
  Peaks highest;
  for (Field code = 0; code < devices_.size(); ++code) {
    DeviceLedger& ledger = devices_[code];
    const Peaks peaks{code, std::exchange(ledger.peakAllocated, ledger.allocated.now),
                      std::exchange(ledger.peakReserved, ledger.reserved.now)};
    if (code == kCpu || peaks.reserved > highest.reserved) highest = peaks;
  }
  return highest;
}

}  // namespace tidemark::live
