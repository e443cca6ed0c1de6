#pragma once

#include <functional>
#include <map>
#include <vector>

#include "core/wire/records.h"

namespace tidemark::live {

/// What a process held at a checkpoint. It cannot be moved, since its records point into it.
class Checkpoint {
 public:
  /// From the chunk with its state. Throws InputError.
  explicit Checkpoint(std::string_view chunk);
  Checkpoint(const Checkpoint&) = delete;

  /// Gives the records that lead from an earlier checkpoint to this one, in place of the events that the file
  /// has dropped. What ends comes first, so they make no peak of their own.
  void bridgeFrom(const Checkpoint& earlier, const std::function<void(const Record&)>& sink) const;

 private:
  /// Whether it is on the heap, its device and its address.
  using Place = std::tuple<bool, Field, Field>;

  /// The record of the same block or segment here; null if there is none.
  const Record* counterpartOf(const Record& record) const;
  /// The parts of a segment that are not reserved here.
  std::vector<Reserve> partsOutside(const Record& record) const;

  std::string buffer_;
  std::vector<Record> records_;
  /// Into `records_`.
  std::map<Place, std::size_t> blocks_;
  std::map<Place, std::size_t> segments_;
};

}  // namespace tidemark::live
