#include "core/analysis/allocator/what_if.h"

#include "core/analysis/allocator/memory_limit.h"
#include "core/base/cancellation.h"
#include "core/base/errors.h"

namespace tidemark {
namespace {

constexpr std::string_view kExpandable = "expandable_segments:True";

/// Empty if the recording has all that the allocator was asked.
std::optional<Refusal> whyNotReplayable(const DeviceIndex& index) {
  const Device& device = index.device;
  if (device.kind != DeviceKind::Accelerator) return Refusal{Refusal::Kind::OtherAllocator};
  if (!device.has.history) return Refusal{Refusal::Kind::NoHistory};
  if (!device.has.reserved || !device.has.segments || !device.has.requested)
    return Refusal{Refusal::Kind::NoSegments};
  if (!device.gaps.empty()) return Refusal{Refusal::Kind::HasGaps};
  return std::nullopt;
}

/// Finds the limit, or the lack of one, under which the recording's own settings give what was recorded.
std::optional<Refusal> reproduce(Replay& replay, const AllocatorConf& recorded, std::optional<Bytes> given,
                                 WhatIf& result) {
  std::vector<std::optional<MemoryLimit>> limits(replay.possibleLimits().begin(),
                                                 replay.possibleLimits().end());
  if (limits.empty()) limits.emplace_back();
  if (given) limits.emplace_back(MemoryLimit{*given});
  Moment furthest = 0;
  for (const std::optional<MemoryLimit>& limit : limits) {
    result.baseline = replay.runAsRecorded(limit);
    const std::optional<Moment> departure = replay.firstDeparture(result.baseline);
    if (!departure) {
      result.limit = limit;
      return std::nullopt;
    }
    furthest = std::max(furthest, *departure);
  }
  const bool needsLimit = recorded.collectionThreshold > 0 && !given;
  return Refusal{.kind = needsLimit ? Refusal::Kind::NeedsLimit : Refusal::Kind::Departs,
                 .departure = furthest};
}

std::vector<std::string> usualConfs(const std::optional<MemoryLimit>& limit) {
  std::vector<std::string> confs{"", std::string(kExpandable), "max_split_size_mb:128",
                                 "max_split_size_mb:512", "roundup_power2_divisions:4"};
  // PyTorch ignores it unless the process has a limit.
  if (limit && limit->perProcess) confs.emplace_back("garbage_collection_threshold:0.8");
  return confs;
}

Trial tryConf(const DeviceIndex& index, const Replay& replay, const AllocatorConf& recorded,
              const std::string& text, const std::optional<MemoryLimit>& limit) {
  const AllocatorConf conf = parseAllocatorConf(text);
  Trial trial{text, false, replay.run(conf, limit)};
  if (!startsLate(index)) return trial;
  const Prediction packed = replay.run(conf, limit, {}, OlderLayout::Packed);
  Prediction rehearsed = replay.run(conf, limit, {}, OlderLayout::AfterFirstStep);
  trial.peakRange = std::minmax({trial.prediction.peakReserved, packed.peakReserved, rehearsed.peakReserved});
  // Steps of varying sizes leave many segments behind, and only the recorded layout tells of those. It says
  // little where segments expand.
  if ((replay.firstStep() && replay.firstStep()->isTypical) || conf.expandable || recorded.expandable)
    trial.prediction = std::move(rehearsed);
  return trial;
}

Moment failureOf(const Prediction& prediction) {
  return prediction.oom ? prediction.oom->moment : kNever;
}

}  // namespace

const Trial* WhatIf::recommended() const {
  if (trials.empty()) return nullptr;
  const Prediction& best = trials.front().prediction;
  const bool lastsLonger = failureOf(best) > failureOf(baseline);
  const bool smaller = !best.oom && 100 * best.peakReserved <= 98 * baseline.peakReserved;
  return lastsLonger || smaller ? &trials.front() : nullptr;
}

WhatIf predict(const DeviceIndex& index, std::vector<std::string> confs, std::optional<Bytes> limit) {
  for (const std::string& conf : confs) parseAllocatorConf(conf);
  if (auto refusal = whyNotReplayable(index)) return {.refusal = std::move(refusal)};
  WhatIf result;
  try {
    const AllocatorConf recorded = recordedConf(*index.recording, index.device);
    Replay replay(index, recorded);
    if (auto refusal = reproduce(replay, recorded, limit, result)) return {.refusal = std::move(refusal)};
    result.pastIsUnknown = replay.firstStep() && !replay.firstStep()->isTypical;
    result.limitInferred = result.limit && !limit;
    if (limit || (!result.limit && index.hints.capacity)) {
      result.limit = limit ? MemoryLimit{*limit} : MemoryLimit{*index.hints.capacity, false};
      result.baseline = replay.run(recorded, result.limit);
    }
    if (confs.empty()) confs = usualConfs(result.limit);
    std::vector<std::future<Trial>> trials;
    trials.reserve(confs.size());
    for (const std::string& text : confs) {
      trials.push_back(runBeside([&] {
        return parseAllocatorConf(text) == recorded ? Trial{text, true, result.baseline}
                                                    : tryConf(index, replay, recorded, text, result.limit);
      }));
    }
    for (std::future<Trial>& trial : trials) result.trials.push_back(trial.get());
  } catch (const InputError& error) {
    return {.refusal = Refusal{.kind = Refusal::Kind::UnmodelledSettings, .settingsProblem = error.what()}};
  }
  std::ranges::stable_sort(result.trials, {}, [](const Trial& trial) {
    return std::tuple(kNever - failureOf(trial.prediction), trial.prediction.peakReserved, !trial.asRecorded);
  });
  return result;
}

Replayer replayerOf(const DeviceIndex& index) try {
  if (whyNotReplayable(index)) return {};
  const AllocatorConf recorded = recordedConf(*index.recording, index.device);
  const auto replay = std::make_shared<Replay>(index, recorded);
  if (WhatIf result; reproduce(*replay, recorded, {}, result)) return {};
  return [=](const Rewrite& rewrite, std::optional<MemoryLimit> limit) {
    return replay->run(recorded, limit, rewrite, OlderLayout::AfterFirstStep);
  };
} catch (const InputError&) {
  return {};
}

WhatIf adviseOnAllocator(const DeviceIndex& index) {
  if (!index.device.ooms.empty()) {
    // Getting past one request is little help if live tensors are about to fill what is left.
    const Oom& oom = index.device.ooms.front();
    const Bytes needed = index.levels.at(oom.moment).requested + oom.size;
    const bool room = 10 * needed <= 9 * knownLimit(index).value_or(index.levels.peak().level.reserved);
    return room || wasFragmented(oom, index.levels.at(oom.moment)) ? predict(index) : WhatIf();
  }
  // Without an OOM, only a saving that frees room for real work is worth a line.
  const Level peak = index.levels.peak().level;
  const Bytes worthwhile = std::max(256 * kMiB, peak.reserved / 5);
  if (peak.reserved - peak.requested < worthwhile) return {};
  WhatIf result = predict(index, {std::string(kExpandable)});
  const Trial* best = result.recommended();
  return best && peak.reserved - best->prediction.peakReserved >= worthwhile ? result : WhatIf();
}

}  // namespace tidemark
