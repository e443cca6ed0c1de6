#pragma once

#include <optional>

#include "core/agent/api/layout_probe.h"
#include "core/agent/loader/redirections.h"

namespace tidemark::agent {

/// Routes PyTorch's allocations, autograd and record_function scopes to the recorder, from install() until it
/// is destroyed.
class TorchHooks {
 public:
  /// It only looks functions up. See Libraries about locks.
  explicit TorchHooks(const Libraries& libraries);
  TorchHooks(const TorchHooks&) = delete;
  ~TorchHooks();

  /// Call it again when more libraries have been loaded.
  void install(const Libraries& libraries);
  bool seesAllocations() const;
  bool seesHeap() const;

 private:
  Redirections redirections_;
  std::uint64_t (*addCallback_)(ScopeCallback) = nullptr;
  void (*removeCallback_)(std::uint64_t) = nullptr;
  std::optional<std::uint64_t> scopeCallback_;
};

}  // namespace tidemark::agent
