#include "core/analysis/source.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/errors.h"

namespace tidemark {
namespace {

const BlockMask kEveryBlock;

}  // namespace

Source::Source(std::shared_ptr<const Recording> recording, std::size_t deviceSlot, Hints hints)
    : recording(std::move(recording)),
      stacks(this->recording->stacks),
      device(this->recording->devices.at(deviceSlot)),
      hints(std::move(hints)),
      sites(stacks, this->hints.ownPaths),
      live(device),
      levels(device, kEveryBlock) {}

const Roles& Source::roles() const {
  return roles_.get([&] { return Roles(stacks, sites); });
}

const Steps& Source::steps() const {
  return steps_.get([&] { return findSteps(*this); });
}

const std::vector<Peak>& Source::stepPeaks() const {
  return stepPeaks_.get([&] {
    std::vector<Peak> peaks;
    for (const Range& step : steps().list) peaks.push_back(levels.peak(step));
    return peaks;
  });
}

const std::vector<Category>& Source::categories() const {
  return categories_.get([&] { return categorize(*this); });
}

const Growth& Source::growth() const {
  return growth_.get([&] { return findGrowth(*this); });
}

const WhatIf& Source::advice() const {
  return advice_.get([&] { return adviseOnAllocator(*this); });
}

std::size_t findDevice(const Recording& recording, std::string_view name) {
  std::vector<std::string> names;
  for (const Device& device : recording.devices) {
    const std::string_view host = device.kind == DeviceKind::Host ? "host" : "cpu";
    names.emplace_back(device.kind == DeviceKind::Accelerator ? std::to_string(device.index) : host);
    if (names.back() == name.substr(name.find(':') + 1)) return names.size() - 1;
  }
  // JSON calls both kinds "host".
  if (const auto cpu = std::ranges::find(names, "cpu"); name == "host" && cpu != names.end())
    return cpu - names.begin();
  throw InputError(fmt::format("The recording has no device '{}'. It has: {}.", name,
                               names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "))));
}

std::size_t busiestDevice(const Recording& recording) {
  const auto interest = [](const Device& device) {
    return std::tuple(!device.ooms.empty(), device.kind == DeviceKind::Accelerator, device.blocks.size());
  };
  return std::ranges::max_element(recording.devices, {}, interest) - recording.devices.begin();
}

}  // namespace tidemark
