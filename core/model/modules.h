#pragma once

#include <optional>

#include "core/model/types.h"

namespace tidemark {

/// One `nn.Module` of the model. Its parent has a lower id.
struct Module {
  /// The whole path, such as "blocks.3.attn".
  StringId name = kEmptyString;
  StringId className = kEmptyString;
  ModuleId parent = kNoModule;
  /// Without its children's.
  std::optional<Bytes> parameterBytes;
};

/// The memory behind a tensor that was saved for backward.
struct KeptStorage {
  Address address = 0;
  Bytes bytes = 0;
};

/// One call of a module, or the part of a backward pass that undoes one. Calls are listed in the order of
/// entry, and their figures include the calls that they make.
struct ModuleCall {
  ModuleId module = kNoModule;
  /// The moments at entry and at exit.
  Range range;
  /// How many calls were open around it.
  std::uint32_t depth = 0;
  bool backward = false;
  std::optional<Bytes> rssBefore;
  std::optional<Bytes> rssAfter;
  /// Of every tensor saved for backward that is not a parameter.
  std::optional<Bytes> saved;
  /// Its part of Recording::keptStorages: the storages behind those, without the parameters' and those that
  /// the calls that it made keep too.
  std::uint32_t firstKept = 0;
  std::uint32_t keptCount = 0;
};

}  // namespace tidemark
