#include "core/analysis/training/graph_replays.h"

#include <map>

#include "core/analysis/training/phases.h"

namespace tidemark {
namespace {

std::vector<Moment> replaysOfBusiestGraph(const DeviceIndex& index) {
  std::map<StringId, std::vector<Moment>> byGraph;
  for (const Span& span : index.device.spans) {
    // Every device has the span, but only the graph's own has its event.
    if (span.range.last == span.range.first + 1 &&
        index.stacks.text(span.name).starts_with("CUDAGraph.replay#"))
      byGraph[span.name].push_back(span.range.last);
  }
  const auto busiest =
      std::ranges::max_element(byGraph, {}, [](const auto& graph) { return graph.second.size(); });
  return busiest == byGraph.end() ? std::vector<Moment>() : busiest->second;
}

}  // namespace

void splitAtGraphReplays(const DeviceIndex& index, std::vector<Range>& steps) {
  const std::vector<Moment> replays = replaysOfBusiestGraph(index);
  if (replays.size() < 3) return;
  const Moment middle = replays[replays.size() / 2];
  auto step = firstEndingFrom(steps, middle);
  const bool inStep = step != steps.end() && step->contains(middle);
  const Range whole =
      inStep ? *step : Range{1, steps.empty() ? index.device.lastMoment() : steps.front().first - 1};
  const auto first = std::ranges::upper_bound(replays, whole.first);
  const auto end = std::ranges::upper_bound(replays, whole.last);
  // Where the replays are spread over the steps, the graph is only a part of each.
  if (end - first < 3 || 2 * (end - first) <= std::ssize(replays)) return;
  std::vector<Range> parts;
  if (inStep) parts.push_back({whole.first, *first - 1});
  for (auto replay = first; replay != end; ++replay)
    parts.push_back({*replay, replay + 1 == end ? whole.last : replay[1] - 1});
  if (inStep) step = steps.erase(step);
  steps.insert(step, parts.begin(), parts.end());
}

}  // namespace tidemark
