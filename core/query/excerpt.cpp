#include "core/query/excerpt.h"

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
  const Steps& steps = source.steps();
  if (steps.list.empty() || *last > steps.numberOf(steps.list.size() - 1)) {
    throw InputError(fmt::format("There is no step {}: the recording has {}, counted from {}.", *last,
                                 countOf(steps.count(), "step"), steps.numberOf(0)));
  }
  const std::size_t from = steps.indexFrom(*first);
  const std::size_t to = steps.indexFrom(std::uint64_t{*last} + 1);
  if (from == to) {
    throw InputError(fmt::format(
        "The events of step {} are left out of this long recording. The next that is there is step {}.",
        *first, steps.numberOf(from)));
  }
  const Moment stop = steps.list[to - 1].last;
  return {std::min(steps.list[from].first, stop), stop};  // a step may have no event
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
  return first == last ? fmt::format("step {}", steps.numberOf(*first))
                       : fmt::format("steps {} to {}", steps.numberOf(*first), steps.numberOf(*last));
}

Excerpt excerptOf(std::shared_ptr<const View> view, std::string_view range) {
  const Range moments = parseRange(view->source, range);
  return {std::move(view), moments};
}

}  // namespace tidemark
