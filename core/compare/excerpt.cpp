#include "core/compare/excerpt.h"

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/base/text.h"

namespace tidemark {
namespace {

Range parseRange(const Source& source, std::string_view text) {
  const Moment end = source.device.lastMoment();
  if (isOneOf(text, {"", "all"})) return {0, end};
  if (text == "end") return {end, end};
  if (!source.device.has.history)
    throw InputError(fmt::format("The recording has no history, so it has no '{}'.", text));
  if (text == "start") return {0, 0};
  if (text == "peak") return {source.levels.peak().moment, source.levels.peak().moment};

  const std::string_view numbers = text.substr(text.find(':') + 1);
  const auto first = wholeNumber<Moment>(numbers.substr(0, numbers.find('-')));
  const auto last = wholeNumber<Moment>(numbers.substr(numbers.find('-') + 1));
  if (!startsWithAny(text, {"step:", "event:"}) || !first || !last || first > last) {
    throw InputError(fmt::format(
        "'{}' is not a range; write start, peak, end, step:3, step:2-5, event:1200 or event:10-900.", text));
  }
  if (text.starts_with("event:")) {
    if (*last > end) throw InputError(fmt::format("There is no event {}: the last is {}.", *last, end));
    return {*first, *last};
  }
  const std::vector<Range>& steps = source.steps().list;
  if (*last >= steps.size()) {
    throw InputError(fmt::format("There is no step {}: the recording has {}, counted from 0.", *last,
                                 countOf(std::ssize(steps), "step")));
  }
  return {steps[*first].first, steps[*last].last};
}

std::shared_ptr<const View> viewAt(const std::shared_ptr<const Recording>& recording, std::size_t slot,
                                   const Query& query) {
  return std::make_shared<View>(std::make_shared<Source>(recording, slot, query.hints), query.filter);
}

}  // namespace

std::string Excerpt::describe() const {
  if (whole()) return "the whole recording";
  if (range.first == range.last) return "event " + formatCount(range.first);
  const Steps& steps = source().steps();
  const auto first = steps.indexAt(range.first);
  const auto last = steps.indexAt(range.last);
  if (!first || !last || range != Range{steps.list[*first].first, steps.list[*last].last})
    return fmt::format("events {} to {}", formatCount(range.first), formatCount(range.last));
  return first == last ? fmt::format("step {}", *first) : fmt::format("steps {} to {}", *first, *last);
}

Excerpt excerptOf(std::shared_ptr<const View> view, std::string_view range) {
  const Range moments = parseRange(view->source, range);
  return {std::move(view), moments};
}

void requireAllocations(const View& view) {
  if (!view.source.device.has.allocations)
    throw InputError(
        "The recording has counters only, which summary, report and check can use. For allocations, record "
        "with 'tidemark run', or open one of the trainer's snapshots.");
}

std::shared_ptr<const View> chosenView(const std::shared_ptr<const Recording>& recording,
                                       const Query& query) {
  if (recording->devices.empty()) throw InputError(recording->notes.back());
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
  std::vector<std::shared_ptr<const View>> views(recording->devices.size());
  for (std::size_t slot = 0; slot < views.size(); ++slot) views[slot] = viewAt(recording, slot, query);
  return views;
}

}  // namespace tidemark
