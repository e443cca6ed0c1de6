#include "core/findings/oom_verdict.h"

#include <cmath>

#include "core/analysis/allocator/memory_limit.h"
#include "core/analysis/allocator/segment_map.h"

namespace tidemark {
namespace {

/// Shares the free bytes of each segment among the blocks in it, by their size.
std::vector<SiteTotal> pinningSites(const Source& source, const std::vector<SegmentRow>& rows) {
  HashMap<SiteId, SiteTotal> totals;
  for (const SegmentRow& row : rows) {
    if (row.freeBytes == 0) continue;
    const double freePerByte = static_cast<double>(row.freeBytes) /
                               static_cast<double>(std::max<Bytes>(row.size - row.freeBytes, 1));
    for (const BlockId id : row.blocks) {
      SiteTotal& total = totals[source.siteOf(id)];
      total.bytes += std::llround(freePerByte * static_cast<double>(std::min(source.device.blocks[id].size,
                                                                             row.size - row.freeBytes)));
      ++total.count;
    }
  }
  return ranked(totals);
}

std::vector<SiteTotal> leakedAt(const Source& source, Moment moment) {
  HashMap<SiteId, SiteTotal> totals;
  for (const Trend& leak : source.growth().leaks) {
    for (const BlockId id : leak.blocks) {
      if (!source.device.blocks[id].liveAt(moment)) continue;
      totals[leak.site].bytes += source.device.blocks[id].requested;
      ++totals[leak.site].count;
    }
  }
  return ranked(totals);
}

OomVerdict::Culprit findCulprit(const OomVerdict& verdict, const Coverage& has) {
  using enum OomVerdict::Culprit;
  const Breakdown& held = verdict.breakdown;
  const auto isMostly = [&](Bytes bytes) { return 2 * bytes >= verdict.level.requested; };
  if (verdict.oom.size > (has.reserved ? verdict.level.reserved : verdict.level.active)) return TheRequest;
  if (isMostly(held[Category::Activations])) return Activations;
  return isMostly(held[Category::Parameters] + held[Category::Gradients] + held[Category::OptimizerState])
             ? ModelState
             : None;
}

void chooseAdvice(const Source& source, OomVerdict& verdict) {
  const std::vector<Oom>& ooms = source.device.ooms;
  const auto place = std::ranges::lower_bound(ooms, verdict.oom.moment, {}, &Oom::moment) - ooms.begin();
  for (const Advice& advice : source.advice()) {
    const Bytes frees = advice.freesAtOoms[place];
    if (frees <= verdict.adviceFrees || 50 * frees < verdict.level.active) continue;
    verdict.advice = &advice;
    verdict.adviceFrees = frees;
  }
}

}  // namespace

OomVerdict explainOom(const Source& source, const Oom& oom) {
  OomVerdict verdict{.oom = oom, .level = source.levels.at(oom.moment)};
  const auto rows = source.device.has.segments ? mapSegments(source, oom.moment) : std::vector<SegmentRow>();
  verdict.unusable = std::max<Bytes>(verdict.level.reserved - verdict.level.active, 0);
  for (const SegmentRow& row : rows) verdict.largestFree = std::max(verdict.largestFree, row.largestFree);
  verdict.processLimit = driverHadRoom(oom);
  if (source.hints.capacity && oom.driverFree) {
    const Bytes outside = *source.hints.capacity - verdict.level.reserved - *oom.driverFree;
    if (outside >= 0) verdict.outsideAllocator = outside;
  }
  if (wasFragmented(oom, verdict.level)) {
    verdict.cause = OomVerdict::Cause::Fragmentation;
    verdict.pinnedBy = pinningSites(source, rows);
  }

  std::vector<BlockId> live;
  source.live.forEach(oom.moment, BlockId(), [&](BlockId id) { live.push_back(id); });
  verdict.filledBy = totalsBySite(source, live);
  verdict.heldBy = mainHolders(buildHolderTree(source, live, oom.moment));
  verdict.breakdown = breakDown(source.device, source.categories(), live);
  verdict.leaked = leakedAt(source, oom.moment);
  if (verdict.cause == OomVerdict::Cause::Capacity) verdict.culprit = findCulprit(verdict, source.device.has);
  if (oom.moment == source.device.ooms.front().moment)
    verdict.betterSetting = source.betterSettings().recommended();
  chooseAdvice(source, verdict);

  const Steps& steps = source.steps();
  verdict.step = steps.numberAt(oom.moment);
  // A failed request is no allocation, so it lies just past the end of the phase that it was in.
  const StackRole& role = source.roles()[oom.stack];
  verdict.phase = steps.phaseAt(oom.moment);
  if (role.role == Role::Module && verdict.phase != Phase::Evaluation) verdict.phase = Phase::Forward;
  if (role.role == Role::Optimizer) verdict.phase = Phase::Optimizer;
  if (role.backward) verdict.phase = Phase::Backward;
  if (const auto step = steps.indexAt(oom.moment))
    verdict.difference = compareWithOrdinaryStep(source, source.steps(), *step, oom.moment);
  return verdict;
}

FailedRequest failedRequestOf(const Source& source, const OomVerdict& verdict) {
  return {source.sites.label(source.sites.of(verdict.oom.stack)), verdict.oom.size, verdict.cause,
          verdict.step, verdict.phase};
}

std::optional<std::int64_t> stepsUntilFull(const Source& source) {
  Bytes rate = 0;
  for (const Trend& leak : source.growth().leaks) rate += leak.bytesPerStep;
  const std::optional<Bytes> limit = knownLimit(source);
  if (!limit || rate == 0) return std::nullopt;
  const std::vector<Range>& steps = source.steps().list;
  const Range recent{steps[steps.size() > 1 ? steps.size() - 2 : 0].first, source.device.lastMoment()};
  return std::max<Bytes>(*limit - source.levels.peak(recent).level.active, 0) / rate;
}

}  // namespace tidemark
