#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "core/base/hash_map.h"
#include "core/live/store/block_facts.h"
#include "core/wire/records.h"

namespace tidemark::live {

/// What a process holds. It passes on only records that pair up, and can restate all of it for a checkpoint.
class Ledger {
 public:
  explicit Ledger(Sink sink) : sink_(std::move(sink)) {}
  Ledger(const Ledger&) = delete;

  void add(const Record& record);
  /// The records from which a reader can start now.
  void restate(const Sink& sink) const;

  struct Peaks {
    Field device = kCpu;
    Field allocated = 0;
    Field reserved = 0;
  };
  /// Since the last call, of the GPU that held the most; of the CPU if there is none.
  Peaks takePeaks();

 private:
  struct LiveBlock {
    OlderBlock state;
    bool older = false;
    BlockFacts facts;
  };

  struct LiveSample {
    HeapAlloc state;
    BlockFacts facts;
  };

  struct DeviceLedger {
    HashMap<Field, LiveBlock> blocks;
    /// Disjoint, by address.
    std::map<Field, OlderSegment> segments;
    Field allocated = 0;
    Field reserved = 0;
    Field peakAllocated = 0;
    Field peakReserved = 0;
    bool onlyTotals = false;
  };

  DeviceLedger& device(Field code);
  void hold(DeviceLedger& ledger, const OlderBlock& state, bool older);
  void allocate(const Record& record);
  void adopt(OlderBlock older);
  void free(const Record& record);
  void holdHeapSample(const HeapAlloc& sample);
  void define(const Record& record);
  LiveBlock* find(Field code, Field address);
  void addFact(const Record& record);
  void addSearch(const Record& record);
  void changeSegment(const Record& record);
  void matchTotals(const Totals& totals);

  Sink sink_;
  std::vector<DeviceLedger> devices_{1};
  /// By address.
  HashMap<Field, LiveSample> heap_;
  FactFilter facts_{sink_, [this](const Record& record) { define(record); }};
  /// Encoded frames, stacks, modules, notes, shapes, origins and holders.
  std::string definitions_;
  Encoder encoder_;
  std::optional<Rank> rank_;
  std::optional<Collection> collection_;
  std::optional<std::string> settings_;
  Field rss_ = 0;
  /// By series and card.
  std::map<std::pair<Field, Field>, Field> otherSamples_;
  Field serial_ = 0;
  Field now_ = 0;
};

}  // namespace tidemark::live
