#pragma once

#include "core/agent/redirections.h"

namespace tidemark::agent {

/// Routes PyTorch's allocations, autograd and record_function scopes to the recorder, until it is destroyed.
class TorchHooks {
 public:
  TorchHooks();
  TorchHooks(const TorchHooks&) = delete;
  ~TorchHooks();

  void coverNewLibraries() { redirections_.coverNewObjects(); }
  bool seesAllocations() const;

 private:
  Redirections redirections_;
  std::uint64_t scopeCallback_ = 0;
  void (*removeCallback_)(std::uint64_t) = nullptr;
};

}  // namespace tidemark::agent
