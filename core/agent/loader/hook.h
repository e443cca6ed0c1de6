#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "core/agent/loader/loaded_objects.h"

namespace tidemark::agent {

struct Hook {
  std::string symbol;
  void* original = nullptr;
  void* replacement = nullptr;
  /// If set, only the calls of the object that holds this address are redirected.
  const void* onlyFrom = nullptr;
  /// Instead of `symbol`: a place in a virtual table.
  void** tableSlot = nullptr;
  /// Leaves alone a library that reaches another function by this name, such as a malloc() of its own.
  bool onlyIfBoundToOriginal = false;
};

/// The function that `kReplacement` stands in for.
template <auto kReplacement>
inline std::atomic<decltype(kReplacement)> original = nullptr;

/// Collects hooks, and leaves out those for functions that the process does not have.
struct HookList {
  template <auto kReplacement>
  void add(Hook hook) {
    if (!hook.original) return;
    original<kReplacement> = reinterpret_cast<decltype(kReplacement)>(hook.original);
    hook.replacement = reinterpret_cast<void*>(kReplacement);
    hooks.push_back(std::move(hook));
  }

  template <auto kReplacement>
  void add(const std::string& symbol) {
    add<kReplacement>(Hook{symbol, libraries.find(symbol.c_str())});
  }

  const Libraries& libraries;
  std::vector<Hook> hooks;
};

/// Runs on every way out of a scope. Exceptions of PyTorch's pass through the hooks, but are never caught in
/// them, since the agent has its own copy of the C++ runtime.
template <class Action>
struct Finally {
  ~Finally() { action(); }
  Action action;
};

}  // namespace tidemark::agent
