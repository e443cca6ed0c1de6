#pragma once

#include "core/index/sites.h"

namespace tidemark {

/// What a stack alone says about the work that it was doing.
enum class Role : std::uint8_t {
  Unknown,
  /// Building a model, loading it or moving it to the device.
  Setup,
  /// Inside a module's call.
  Module,
  Optimizer,
  Communication,
};

using OutlineId = std::uint32_t;

struct StackRole {
  Role role = Role::Unknown;
  bool backward = false;
  /// Frames that only make state, such as Adam's `_init_group`.
  bool makesState = false;
  /// Frames that only make a language model's cache of keys and values, or a library's scratch space.
  bool makesCache = false;
  bool makesWorkspace = false;
  /// The stack at which the outermost module call starts; empty outside any.
  StackId moduleCall = kEmptyStack;
  /// The outermost function of the outline, which tells threads apart.
  StringId root = kEmptyString;
  OutlineId outline = 0;
  /// The first stack with the same outline: equal for allocations made at the same place in the program.
  StackId place = kEmptyStack;
};

/// A stack as the program's own language has it. PyTorch interleaves native frames with Python's at places
/// that shift from call to call, so only outlines can be compared frame by frame.
struct Outline {
  OutlineId caller = 0;
  FrameId frame{};
  std::uint32_t depth = 0;
};

class Roles {
 public:
  Roles(const StackTable& stacks, const Sites& sites);

  const StackRole& operator[](StackId stack) const { return roles_[stack]; }
  const Outline& outline(OutlineId id) const { return outlines_[id]; }

 private:
  std::vector<StackRole> roles_;
  std::vector<Outline> outlines_{1};
};

}  // namespace tidemark
