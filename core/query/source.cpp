#include "core/query/source.h"

namespace tidemark {

const Steps& Source::steps() const {
  return steps_.get([&] { return findSteps(*this); });
}

const Growth& Source::growth() const {
  return growth_.get([&] { return findGrowth(*this, steps()); });
}

const std::vector<Category>& Source::categories() const {
  return categories_.get([&] {
    std::vector<Category> categories = inferCategories(*this, steps());
    // A leak's newest blocks look like activations until a later step shows that they stay.
    for (const Trend& leak : growth().leaks) {
      for (const BlockId id : leak.blocks) categories[id] = Category::Other;
    }
    applyStatedCategories(*this, categories);
    return categories;
  });
}

const WhatIf& Source::advice() const {
  return advice_.get([&] { return adviseOnAllocator(*this); });
}

}  // namespace tidemark
