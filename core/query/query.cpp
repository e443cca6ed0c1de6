#include "core/query/query.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/errors.h"
#include "core/model/builder/builder.h"

namespace tidemark {
namespace {

std::shared_ptr<const View> viewAt(const std::shared_ptr<const Recording>& recording, std::size_t slot,
                                   const Query& query) {
  return std::make_shared<View>(std::make_shared<Source>(recording, slot, query.hints), query.filter);
}

}  // namespace

void requireDevice(const Recording& recording) {
  if (recording.devices.empty()) throw RecordingError("", explainEmptiness());
}

std::size_t findDevice(const Recording& recording, std::string_view name) {
  std::vector<std::string> names;
  for (const Device& device : recording.devices) {
    constexpr std::array<std::string_view, 4> kNames{"", "host", "cpu", "heap"};
    const std::string_view host = kNames.at(static_cast<std::size_t>(device.kind));
    names.emplace_back(device.kind == DeviceKind::Accelerator ? std::to_string(device.index) : host);
    if (names.back() == name.substr(name.find(':') + 1)) return names.size() - 1;
  }
  // JSON calls both kinds "host".
  if (const auto cpu = std::ranges::find(names, "cpu"); name == "host" && cpu != names.end())
    return cpu - names.begin();
  throw RecordingError("", fmt::format("The recording has no device '{}'. It has: {}", name,
                                       names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "))));
}

void requireAllocations(const View& view) {
  if (!view.source.device.has.allocations)
    throw InputError(
        "The recording has counters only, which summary, report and check can use. For allocations, record "
        "with 'tidemark run', or open one of the trainer's snapshots.");
}

std::shared_ptr<const View> chosenView(const std::shared_ptr<const Recording>& recording,
                                       const Query& query) {
  requireDevice(*recording);
  return viewAt(recording,
                query.device.empty() ? busiestDevice(*recording) : findDevice(*recording, query.device),
                query);
}

std::shared_ptr<const View> counterpartOf(const View& other,
                                          const std::shared_ptr<const Recording>& recording) {
  const Device& wanted = other.source.device;
  std::vector<std::size_t> slots;
  for (std::size_t slot = 0; slot < recording->devices.size(); ++slot) {
    if (recording->devices[slot].kind == wanted.kind) slots.push_back(slot);
  }
  if (slots.size() > 1)
    std::erase_if(slots, [&](std::size_t slot) { return recording->devices[slot].index != wanted.index; });
  return slots.empty() ? nullptr : viewAt(recording, slots.front(), {{}, other.filter, other.source.hints});
}

std::vector<std::shared_ptr<const View>> chosenViews(const std::shared_ptr<const Recording>& recording,
                                                     const Query& query) {
  if (!query.device.empty()) return {chosenView(recording, query)};
  std::vector<std::shared_ptr<const View>> views;
  if (recording->devices.empty()) return views;
  const auto leader = chosenView(recording, query);
  for (std::size_t slot = 0; slot < recording->devices.size(); ++slot) {
    const Device& device = recording->devices[slot];
    if (device.kind != DeviceKind::Heap)
      views.push_back(&device == &leader->source.device ? leader : viewBeside(*leader, slot));
  }
  return views;
}

std::shared_ptr<const View> viewBeside(const View& leader, std::size_t slot) {
  const Source& source = leader.source;
  return std::make_shared<View>(
      std::make_shared<Source>(source.recording, slot, source.hints, leader.sharedSource), leader.filter);
}

}  // namespace tidemark
