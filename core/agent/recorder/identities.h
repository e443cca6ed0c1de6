#pragma once

#include "core/agent/api/tensor_reader.h"
#include "core/agent/recorder/ring_writer.h"
#include "core/base/hash_map.h"

namespace tidemark::agent {

/// What the hooks know of the tensor that a thread is making.
struct Making {
  /// Unknown outside the functions that make a tensor's storage.
  TensorShape shape;
  /// Null outside any operator, and while operators are not observed.
  const char* operatorName = nullptr;
  /// The one that the program called, such as aten::gru. It is set with `operatorName`.
  const char* outermostOperator = nullptr;
  /// The stack and module of the thread's last allocation, and how many in a row came from there.
  std::uint64_t lastPlace = 0;
  std::uint32_t repeats = 0;
};

inline Making& making() {
  thread_local constinit Making state;
  return state;
}

/// Tells what each block's tensor is. Its shape is cheap to see, but watching operators and autograd's nodes
/// is not. So that is done for a few steps, and what it shows holds for all blocks of the same origin.
class Identities {
 public:
  explicit Identities(RingWriter& ring) : ring_(ring) {}

  /// Of the allocation that the calling thread is making.
  live::Identity identify(live::Field stack, live::Field module);
  live::Field numberShape(const TensorShape& shape);
  void name(const Tensor& tensor, std::string_view name, live::Purpose purpose);

  bool wantsToObserve() const { return allocations_ < observeUntil_; }
  /// Tells which blocks a node has saved, before it lets go of them.
  void observeStart(const void* node);
  /// Tells which blocks an operator takes. Returns false if an input only wraps other tensors, as a DTensor
  /// does.
  bool observeInputs(const void* scope, live::Field stack);
  /// Tells whose gradient a node has accumulated, or which blocks it still keeps, as with retain_graph.
  void observeEnd(const void* node);

  /// Whether the hook on operators is in.
  bool seesOperators = false;

 private:
  struct Origin {
    std::uint64_t key = 0;
    /// The hash of its last shape, and that shape's number.
    std::uint64_t shapeKey = 0;
    std::uint32_t shape = 0;
    bool observed = false;
    bool lookedAt = false;
    std::uint8_t allocations = 0;
    /// The count of allocations at its last one; 0 for none.
    std::uint64_t lastSeen = 0;
  };

  Origin& moveTo(std::uint64_t key);
  void lookAt(Origin& origin, const Making& state);
  void observeAgainFor(const Origin& origin);
  void nameGradientOf(TensorReader::Word tensor);
  Storage storageOf(TensorReader::Word tensor);

  static constexpr std::uint64_t kLeastObserved = 2048;

  RingWriter& ring_;
  /// In the order of their ids, which start at 1.
  std::vector<Origin> origins_;
  /// The id of the last allocation's.
  std::uint32_t current_ = 0;
  std::uint64_t allocations_ = 0;
  std::uint64_t observed_ = 0;
  std::uint64_t observeUntil_ = kLeastObserved;
  HashMap<std::uint64_t, std::uint32_t> originIds_;
  HashMap<std::uint64_t, std::uint32_t> shapes_;
  TensorReader reader_;
};

}  // namespace tidemark::agent
