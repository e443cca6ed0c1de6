#pragma once

#include "core/model/modules.h"
#include "core/model/stack_table.h"

namespace tidemark {

/// The modules that `forward` frames tell of. A C++ frame gives its class. A Python frame gives only its
/// file, so the line that called it is part of the name.
struct FrameModules {
  explicit FrameModules(const StackTable& stacks);

  struct Entry {
    std::string name;
    std::string className;
    ModuleId parent = kNoModule;
    /// For Python: the line of the enclosing `forward` that calls it.
    FrameId caller{};
  };

  /// The first stands for no module.
  std::vector<Entry> modules{1};
  /// The innermost module, by stack.
  std::vector<ModuleId> of;
};

}  // namespace tidemark
