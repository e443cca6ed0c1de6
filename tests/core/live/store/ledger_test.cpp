#include "core/live/store/ledger.h"

#include <gmock/gmock.h>

namespace tidemark::live {
namespace {

using testing::ElementsAre;
using testing::Pair;

constexpr Field kGpu = 1;

class LedgerTest : public testing::Test {
 protected:
  template <class Typed>
  void add(const Typed& typed) {
    ledger.add(Record(typed));
  }

  /// The address and size of each block that a checkpoint would list.
  std::vector<std::pair<Field, Field>> held() const {
    std::vector<std::pair<Field, Field>> blocks;
    ledger.restateState([&](const Record& record) {
      if (record.kind == Kind::OlderBlock)
        blocks.emplace_back(record.as<OlderBlock>().block.address, record.as<OlderBlock>().block.requested);
    });
    return blocks;
  }

  std::vector<Kind> passed;
  Ledger ledger{[this](const Record& record) { passed.push_back(record.kind); }};
};

TEST_F(LedgerTest, ACheckpointListsWhatIsAliveFromTheOldestOn) {
  for (const Field address : {900, 100, 500}) add(Alloc{kCpu, address, address / 100});
  add(Free{kCpu, 100});
  EXPECT_THAT(held(), ElementsAre(Pair(900U, 9U), Pair(500U, 5U)));
}

TEST_F(LedgerTest, AFreeOfAnUnknownBlockIsDropped) {
  add(Alloc{kCpu, 100, 8});
  add(Free{kCpu, 200});
  add(Free{kCpu, 100});
  add(Free{kCpu, 100});
  EXPECT_THAT(passed, ElementsAre(Kind::Alloc, Kind::Free));
}

TEST_F(LedgerTest, AnAddressThatIsUsedAgainWasFreed) {
  add(Alloc{kCpu, 100, 8});
  add(Alloc{kCpu, 100, 16});
  EXPECT_THAT(passed, ElementsAre(Kind::Alloc, Kind::Free, Kind::Alloc));
  EXPECT_THAT(held(), ElementsAre(Pair(100U, 16U)));
}

TEST_F(LedgerTest, PeaksStartAgainFromWhatIsHeld) {
  add(Reserve{kGpu, 4096, 8192});
  add(Alloc{kGpu, 4096, 512});
  add(Alloc{kGpu, 8192, 1024});
  add(Free{kGpu, 8192});
  add(Alloc{kCpu, 100, 1 << 20});
  const Ledger::Peaks first = ledger.takePeaks();
  EXPECT_EQ(std::tuple(first.device, first.allocated, first.reserved), std::tuple(kGpu, 1536U, 8192U));
  EXPECT_EQ(ledger.takePeaks().allocated, 512U);
}

}  // namespace
}  // namespace tidemark::live
