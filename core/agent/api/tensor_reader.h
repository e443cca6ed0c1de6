#pragma once

#include <optional>

#include "core/agent/api/foreign_memory.h"
#include "core/agent/api/torch_api.h"

namespace tidemark::agent {

/// The type of a tensor's elements, and its sizes.
struct TensorShape {
  static constexpr int kUnknownType = -1;

  int type = kUnknownType;
  std::span<const std::int64_t> sizes;
};

/// Reads tensors and autograd nodes that the trainer may be using meanwhile. It calls nothing of PyTorch's,
/// so it runs no hook and unpacks no saved tensor. It needs TorchApi::layout.
class TensorReader {
 public:
  using Word = ForeignMemory::Word;

  /// Both kinds of facts are valid until the next of their kind is read.
  struct TensorFacts {
    Storage storage;
    /// Of its own elements, which for a view are fewer than its storage has.
    std::uint64_t bytes = 0;
    TensorShape shape;
    Word gradient = 0;
    Word node = 0;
    Word pyObject = 0;
    /// The tensors that a sparse or nested one is made of.
    std::vector<Word> parts;
  };
  struct NodeFacts {
    std::string_view className;
    std::vector<Word> next;
    /// Those that it saved for backward; for the node that accumulates a gradient, its parameter.
    std::vector<Word> tensors;
    /// What may be Python's objects: the `ctx` of a custom function, and what saved_tensors_hooks packed.
    std::vector<Word> objects;
  };

  /// Null if no tensor is there.
  const TensorFacts* tensor(Word impl);
  const NodeFacts& node(Word address);
  /// The same, but for the node of a custom function, its `ctx` gives the name and the tensors.
  const NodeFacts& nodeOrContext(Word address);
  /// What the `ctx` of a custom function saved, given the size of its C part.
  const NodeFacts& context(Word object, std::size_t bytes);
  /// Its `data` is 0 if no storage is there.
  Storage storage(Word impl);

  ForeignMemory memory;

  /// The tensors that an operator was given, from its RecordFunction.
  const std::vector<Word>& inputsOf(Word scope);
  /// Of one SavedVariable.
  const NodeFacts& saved(Word variable);
  /// Rises with each node that a thread makes.
  std::uint64_t sequenceOf(Word node);

 private:
  void addTensorsAmong(Word values, std::size_t count, bool inList);
  std::size_t bytesOfContext(Word type);
  bool isOlderNode(Word address);
  bool isTensor(Word address);
  std::size_t bytesOfNode(Word address);
  void findSaved(std::span<const Word> words);
  void findSavedInLists(std::span<const Word> words);

  TensorFacts tensor_;
  NodeFacts node_;
  std::string contextName_;
  std::array<Word, 64> sizes_{};
  std::vector<Word> words_;
  std::vector<Word> listWords_;
};

}  // namespace tidemark::agent
