#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace tidemark::agent {

/// Remembers where the newest autograd nodes were made. Each thread numbers its nodes apart, so a node is
/// known by its thread and its sequence number.
class NodeOrigins {
 public:
  struct Origin {
    std::uint32_t stack = 0;
    std::uint32_t module = 0;
  };

  /// `thread` is PyTorch's number for it.
  void remember(std::uint64_t thread, std::uint64_t sequence, Origin origin);
  /// Of a torch::autograd::Node. Its layout is found from the first node that matches a remembered one.
  std::optional<Origin> find(const void* node);
  /// Whether it is a node that accumulates a gradient. Those have no number.
  bool isUnnumbered(const void* node) const;
  /// So many nodes have matched nothing that no known layout can be theirs.
  bool layoutIsUnknown() const;

 private:
  static constexpr std::uint64_t kNoSequence = ~std::uint64_t{0};
  struct Entry {
    std::uint64_t sequence = kNoSequence;
    Origin origin;
  };
  struct Table {
    std::uint64_t thread = 0;
    std::uint64_t lastUse = 0;
    /// By sequence number, modulo a power of two.
    std::vector<Entry> entries;

    Entry& at(std::uint64_t sequence) { return entries[sequence & (entries.size() - 1)]; }
    void grow(std::size_t size);
  };

  Table* tableOf(std::uint64_t thread);
  std::optional<Origin> find(const void* node, std::size_t sequenceOffset);

  /// Threads come and go, as those of DataParallel do, so a new one takes the table that was idle longest.
  std::array<Table, 64> tables_;
  std::uint64_t remembered_ = 0;
  std::size_t sequenceOffset_ = 0;
  std::size_t misses_ = 0;
};

}  // namespace tidemark::agent
