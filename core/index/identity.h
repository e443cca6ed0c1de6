#pragma once

#include <string>

#include "core/index/device_index.h"

namespace tidemark {

/// What a block is. Each part is empty where the recording cannot tell.
struct Identity {
  /// "float32".
  std::string_view type;
  /// "[64, 1024]".
  std::string_view sizes;
  std::string_view operatorName;
  /// The autograd node that keeps it for the backward pass, in a step that has one.
  std::string_view savedBy;
  std::string_view module;
  /// Of a parameter or buffer, its gradient, or an optimizer's state for it.
  std::string name;

  /// "float32[64, 1024]".
  std::string tensor() const { return std::string(type).append(sizes); }
};

/// As it was made, else as a search saw it.
ShapeId shapeOf(const DeviceIndex& index, BlockId block);
Identity identityOf(const DeviceIndex& index, BlockId block);

struct TypicalBlock {
  /// One of those with the shape and origin that hold the most.
  BlockId block = kNoBlock;
  bool allHaveItsShape = false;
};

/// There must be a block.
TypicalBlock typicalOf(const DeviceIndex& index, std::span<const BlockId> blocks);

}  // namespace tidemark
