#include "core/findings/plan.h"

#include "core/analysis/advice/ranking.h"
#include "core/base/cancellation.h"

namespace tidemark {

std::vector<Bytes> allocatedWith(const Source& source, std::span<const Advice* const> advice) {
  return allocatedUnder(source.device, combine(compatibleAmong(advice)));
}

Plan planFor(const Source& source) {
  std::future settings = runBeside([&] { return predict(source); });
  Plan plan{.peakAllocated = std::ranges::max(allocatedUnder(source.device, {}))};
  // Recomputing reorders many requests, and what is reserved depends on their exact order.
  const auto isCheckpoint = [](const Advice& advice) { return advice.kind == Advice::Kind::Checkpoint; };
  const Replayer replay =
      std::ranges::all_of(source.advice(), isCheckpoint) ? Replayer() : replayerOf(source);
  std::vector<const Advice*> all;
  for (const Advice& advice : source.advice()) {
    all.push_back(&advice);
    const bool replays = replay && !isCheckpoint(advice);
    plan.rows.push_back({&advice, advice.peakAllocated,
                         replays ? std::optional(replay(advice.rewrite, {}).peakReserved) : std::nullopt,
                         advice.saves});
  }
  if (all.size() > 1) {
    const Bytes peak = std::ranges::max(allocatedWith(source, all));
    if (100 * peak < 99 * all.front()->peakAllocated) plan.peakWithAll = peak;
  }
  plan.settings = settings.get();
  if (const Trial* trial = plan.settings.recommended()) {
    const Bytes reserved = trial->prediction.peakReserved;
    plan.rows.push_back({nullptr, plan.peakAllocated, reserved,
                         std::max<Bytes>(plan.settings.baseline.peakReserved - reserved, 0)});
  }
  std::ranges::stable_sort(plan.rows, std::greater(), &Plan::Row::saves);
  return plan;
}

}  // namespace tidemark
