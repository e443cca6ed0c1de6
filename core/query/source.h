#pragma once

#include "core/analysis/advice/advice.h"
#include "core/analysis/allocator/what_if.h"
#include "core/analysis/leaks/growth.h"
#include "core/analysis/training/categories.h"
#include "core/analysis/training/steps.h"
#include "core/index/device_index.h"
#include "core/index/site_totals.h"

namespace tidemark {

/// A device with the results of the analyses that no filter changes. Each runs when it is first asked for,
/// and is handed the results that it builds on. Any thread may use it.
class Source : public DeviceIndex {
 public:
  /// `leader` is the source of the recording's busiest device, if the caller has one. A device that does not
  /// show the program's loop takes its steps from there.
  Source(std::shared_ptr<const Recording> recording, std::size_t deviceSlot, Hints hints = {},
         std::shared_ptr<const Source> leader = nullptr);

  /// Whether this is the busiest device, whose summary speaks for the whole process.
  bool leads() const;

  const Steps& steps() const;
  const Growth& growth() const;
  /// By block.
  const std::vector<Category>& categories() const;
  /// See adviseOnAllocator().
  const WhatIf& betterSettings() const;
  /// Changes to the program, best first.
  const std::vector<Advice>& advice() const;
  /// It is quick enough for the window's thread.
  const MainLines& mainLines() const {
    return mainLines_.get([this] { return findMainLines(*this); });
  }

 private:
  std::shared_ptr<const Source> leader_;
  Lazy<MainLines> mainLines_;
  Lazy<Steps> steps_;
  Lazy<Growth> growth_;
  Lazy<std::vector<Category>> categories_;
  Lazy<WhatIf> betterSettings_;
  Lazy<std::vector<Advice>> advice_;
};

/// The device to show first: one that ran out of memory, else the one with the most to show.
std::size_t busiestDevice(const Recording& recording);

}  // namespace tidemark
