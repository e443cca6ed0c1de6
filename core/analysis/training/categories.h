#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "core/analysis/training/steps.h"
#include "core/index/device_index.h"
#include "core/model/types.h"

namespace tidemark {

/// As JSON and filters spell them.
constexpr auto kCategoryKeys =
    std::to_array<std::string_view>({"parameters", "gradients", "optimizer_state", "activations",
                                     "temporaries", "communication", "kv_cache", "workspace", "other"});

constexpr std::string_view nameOf(Category category) {
  if (category == Category::KvCache) return "KV cache";
  return category == Category::OptimizerState ? "optimizer state" : kCategoryKeys[static_cast<int>(category)];
}

/// By block, from stacks and lifetimes. docs/findings.md gives the rules.
std::vector<Category> inferCategories(const DeviceIndex& index, const Steps& steps);
struct Breakdown {
  /// Requested bytes by category.
  std::array<Bytes, kCategoryKeys.size()> bytes{};
  /// What the allocator added, which makes up the difference to active bytes.
  Bytes rounding = 0;

  Bytes operator[](Category category) const { return bytes[static_cast<int>(category)]; }
  /// Those that hold anything, largest first.
  std::vector<Category> ranked() const;
};

Breakdown breakDown(const Device& device, std::span<const Category> categories,
                    std::span<const BlockId> blocks);

}  // namespace tidemark
