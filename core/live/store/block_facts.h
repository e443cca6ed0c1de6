#pragma once

#include <functional>
#include <vector>

#include "core/base/hash_map.h"
#include "core/wire/records.h"

namespace tidemark::live {

using Sink = std::function<void(const Record&)>;

/// What is known of one live block, besides its allocation.
struct BlockFacts {
  /// Rises with each block.
  Field serial = 0;
  /// The last that was passed on.
  Held held{};
  /// The number of the last search that found it.
  Field foundBy = 0;
  std::string name;
  Field purpose = NoPurpose;
  bool isSaved = false;
};

/// The agent repeats all that it knows of holders and names. This passes on only what is new.
class FactFilter {
 public:
  /// `define` takes the records that a checkpoint must restate.
  FactFilter(Sink sink, Sink define) : sink_(std::move(sink)), define_(std::move(define)) {}

  /// `nextSerial` is that of the next block.
  void startSearch(Field nextSerial);
  void hold(BlockFacts& block, const Held& held, Field now);
  /// Call it for each live block when a search ends. `where` has the block's place.
  void settle(BlockFacts& block, Held where, const Search& end, Field now);

  void name(BlockFacts& block, const Named& named, std::string_view text, Field now);
  /// Where an origin's blocks differ in `fact`, `vaguer` stands, unless they differ in that too.
  void describeOrigin(const Origin& origin, std::string_view fact, std::string_view vaguer, Field now);
  /// Of the nodes that save one block, the first stands.
  void save(BlockFacts& block, Field origin, std::string_view node, Field now);

  static void restate(const BlockFacts& block, Field device, Field address, Field now, const Sink& sink);

 private:
  struct OriginFact {
    std::string text;
    std::string vaguer;
  };

  Sink sink_;
  Sink define_;
  Field search_ = 0;
  /// A block from this serial on may have the address of one that the search saw.
  Field bornInSearch_ = 0;
  HashMap<std::pair<Field, Field>, OriginFact> origins_;
};

}  // namespace tidemark::live
