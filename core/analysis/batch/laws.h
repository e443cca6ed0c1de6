#pragma once

#include <array>
#include <bitset>
#include <cmath>

#include "core/model/types.h"

namespace tidemark {

/// What a job is run with.
struct Workload {
  std::int64_t batch = 1;
  std::int64_t length = 1;

  bool operator==(const Workload&) const = default;
};

/// A block's size is in proportion to these powers of the batch size and of the sequence length.
struct Law {
  int ofBatch = 0;
  int ofLength = 0;

  double factor(Workload from, Workload to) const {
    return std::pow(static_cast<double>(to.batch) / static_cast<double>(from.batch), ofBatch) *
           std::pow(static_cast<double>(to.length) / static_cast<double>(from.length), ofLength);
  }
};

/// Likeliest first.
constexpr auto kLaws = std::to_array<Law>({{0, 0}, {1, 0}, {1, 1}, {1, 2}, {0, 1}, {0, 2}});
/// By place in kLaws.
using Laws = std::bitset<kLaws.size()>;

}  // namespace tidemark
