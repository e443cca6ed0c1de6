#pragma once

#include <map>

#include "core/model/recording.h"

namespace tidemark {

/// The most that each module keeps for backward at one time. Two forward calls add up only while the graph
/// of the first is still alive, so the passes of a gradient accumulation do not.
class ActivationMeter {
 public:
  /// An account is any sum that the caller wants, such as a module's with its children.
  using Account = std::uint32_t;

  ActivationMeter(const Device& device, std::size_t accounts) : device_(device), totals_(accounts) {}

  /// An outermost call starts. Calls must come in order.
  void startForward(Range call);
  void startBackward();
  /// Within the forward call. A storage counts once in an account, however often it is kept.
  void keep(Account account, const KeptStorage& storage);

  Bytes highest(Account account) const { return totals_[account].highest; }

 private:
  struct Total {
    Bytes now = 0;
    Bytes highest = 0;
  };
  /// What one outermost call keeps.
  using Graph = std::vector<std::pair<Account, Address>>;
  struct Use {
    std::uint32_t count = 0;
    Bytes bytes = 0;
  };

  void endForward();
  void release(const Graph& graph);

  const Device& device_;
  std::vector<Total> totals_;
  HashMap<Graph::value_type, Use> uses_;
  Range call_;
  Graph current_;
  /// By the moment at which they are let go.
  std::multimap<Moment, Graph> alive_;
  /// Those that keep only their inputs, whose lifetimes say nothing about the graph's.
  Graph untilBackward_;
};

}  // namespace tidemark
