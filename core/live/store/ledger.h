#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "core/base/hash_map.h"
#include "core/live/store/block_facts.h"
#include "core/wire/record_codec.h"

namespace tidemark::live {

/// What a process holds. It passes on only records that pair up, and can restate all of it for a checkpoint.
class Ledger {
 public:
  explicit Ledger(Sink sink) : sink_(std::move(sink)) {}
  Ledger(const Ledger&) = delete;

  void add(const Record& record);
  /// From the records of these two, a reader can start now.
  void restateDefinitions(const Sink& sink) const;
  void restateState(const Sink& sink) const;

  struct Peaks {
    Field device = kCpu;
    Field allocated = 0;
    Field reserved = 0;
  };
  /// Since the last call, of the GPU that held the most; of the CPU if there is none.
  Peaks takePeaks();
  /// Since the last call.
  std::vector<Highlight> takeHighlights();
  /// What came before is not in the file, so its peaks must not overshadow later ones.
  void forgetPeaks();

 private:
  /// A counter, with the highest that it has ever been.
  struct Gauge {
    void set(Field bytes) {
      now = bytes;
      hasNewPeak |= now > std::exchange(peak, std::max(peak, now));
    }

    Field now = 0;
    Field peak = 0;
    bool hasNewPeak = false;
  };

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
    Gauge requested, allocated, active, reserved;
    /// Since takePeaks().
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
  bool dropHeapSample(Field address);
  std::vector<Gauge*> gauges();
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
  std::optional<Step> step_;
  Gauge rss_;
  Gauge heapBytes_;
  bool hasNewOom_ = false;
  /// By series and card.
  std::map<std::pair<Field, Field>, Field> otherSamples_;
  Field serial_ = 0;
  Field now_ = 0;
};

}  // namespace tidemark::live
