#pragma once

#include "core/analysis/allocator/what_if.h"
#include "core/analysis/leaks/growth.h"
#include "core/analysis/training/categories.h"
#include "core/analysis/training/steps.h"
#include "core/index/device_index.h"

namespace tidemark {

/// A device with the results of the analyses that no filter changes. Each runs when it is first asked for,
/// and is handed the results that it builds on. Any thread may use it.
class Source : public DeviceIndex {
 public:
  using DeviceIndex::DeviceIndex;

  const Steps& steps() const;
  const Growth& growth() const;
  /// By block.
  const std::vector<Category>& categories() const;
  /// See adviseOnAllocator().
  const WhatIf& advice() const;

 private:
  Lazy<Steps> steps_;
  Lazy<Growth> growth_;
  Lazy<std::vector<Category>> categories_;
  Lazy<WhatIf> advice_;
};

}  // namespace tidemark
