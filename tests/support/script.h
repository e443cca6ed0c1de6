#pragma once

#include <memory>

#include "core/analysis/allocator/caching_allocator.h"
#include "core/model/trace.h"

namespace tidemark::test {

/// Records a made-up program as PyTorch would: its call stack, tensors that are freed with their last
/// reference, and the caching allocator beneath them.
class Script {
 public:
  struct Options {
    bool annotations = true;
    /// As with `stacks="all"`.
    bool nativeFrames = false;
    /// The share of the events that the ring buffer has dropped.
    double dropped = 0;
    std::optional<MemoryLimit> limit;
    AllocatorConf conf;
  };

  struct OutOfMemory {};
  /// Points at its size.
  using Tensor = std::shared_ptr<const Bytes>;
  /// Undoes something when it goes out of scope.
  using Scope = std::shared_ptr<void>;

  explicit Script(const Options& options);

  [[nodiscard]] Scope call(std::string_view file, std::string_view function, int line);
  /// Moves on within the innermost call.
  void line(int line) { calls_.back().line = line; }
  [[nodiscard]] Scope autogradThread();
  [[nodiscard]] Scope annotate(std::string_view name);

  /// `purpose` is the right answer for its category. Throws OutOfMemory.
  Tensor tensor(Bytes bytes, Category purpose = Category::Other, std::uint64_t stream = 0);
  void emptyCache() { allocator_.release(); }

  /// Takes the snapshot; nothing is recorded after it.
  std::shared_ptr<const Recording> dump();
  /// Of a block of that snapshot.
  Category purposeOf(const Device& device, const Block& block) const;

 private:
  StackId stack();
  void record(Action action, Address address, Bytes size, ContextId context = 0);
  void changeSegments(Action action, Address address, Bytes size);
  Microseconds now() const { return 10 * (std::ssize(device_.events) + 1); }

  Options options_;
  Trace trace_;
  DeviceTrace device_;
  std::vector<Frame> calls_;
  bool onAutogradThread_ = false;
  bool dumped_ = false;
  ContextId context_ = 0;
  CachingAllocator allocator_;
  std::map<Address, Segment> segments_;
  std::map<Address, Block> live_;
  HashMap<Microseconds, Category> purposes_;
};

}  // namespace tidemark::test
