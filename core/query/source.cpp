#include "core/query/source.h"

#include "core/analysis/advice/ranking.h"
#include "core/analysis/training/known_categories.h"

namespace tidemark {

Source::Source(std::shared_ptr<const Recording> recording, std::size_t deviceSlot, Hints hints,
               std::shared_ptr<const Source> leader)
    : DeviceIndex(std::move(recording), deviceSlot, std::move(hints)), leader_(std::move(leader)) {}

bool Source::leads() const {
  return &device == &recording->devices[busiestDevice(*recording)];
}

const Steps& Source::steps() const {
  return steps_.get([&] {
    Steps own = device.kind == DeviceKind::Heap ? Steps{.endOfWork = device.lastMoment()} : findSteps(*this);
    if (own.list.size() >= kStepsToRuleOutLeaks || leads()) return own;
    const auto leader =
        leader_ ? leader_ : std::make_shared<Source>(recording, busiestDevice(*recording), hints);
    // A process's recording has every event, so a device without any has done nothing.
    const bool placeable = leader->device.has.clock && (device.has.clock || recording->seesTeardown);
    if (!placeable || leader->steps().list.size() <= 2 * own.list.size()) return own;
    return followSteps(*this, own, leader->device, leader->steps());
  });
}

const Growth& Source::growth() const {
  return growth_.get([&] { return findGrowth(*this, steps()); });
}

const std::vector<Category>& Source::categories() const {
  return categories_.get([&] {
    if (!device.has.tensors) return std::vector(device.blocks.size(), Category::Other);
    std::vector<Category> categories = inferCategories(*this, steps());
    // A leak's newest blocks look like activations until a later step shows that they stay.
    for (const Trend& leak : growth().leaks) {
      for (const BlockId id : leak.blocks) categories[id] = Category::Other;
    }
    applyKnownCategories(*this, categories);
    return categories;
  });
}

const WhatIf& Source::betterSettings() const {
  return betterSettings_.get([&] { return adviseOnAllocator(*this); });
}

const std::vector<Advice>& Source::advice() const {
  return advice_.get([&] { return findAdvice(*this, steps(), categories()); });
}

std::size_t busiestDevice(const Recording& recording) {
  const auto interest = [](const Device& device) {
    return std::tuple(!device.ooms.empty(), device.kind == DeviceKind::Accelerator,
                      device.kind != DeviceKind::Heap, device.blocks.size());
  };
  return std::ranges::max_element(recording.devices, {}, interest) - recording.devices.begin();
}

}  // namespace tidemark
