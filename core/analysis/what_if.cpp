#include "core/analysis/what_if.h"

#include <fmt/format.h>

#include <future>

#include "core/analysis/oom_verdict.h"
#include "core/base/errors.h"
#include "core/base/text.h"

namespace tidemark {
namespace {

constexpr std::string_view kExpandable = "expandable_segments:True";

/// Throws InputError if the recording does not have all that the allocator was asked.
void checkReplayable(const Source& source) {
  const Device& device = source.device;
  if (device.kind != DeviceKind::Accelerator)
    throw InputError(
        fmt::format("{} is not managed by the caching allocator that is modelled", device.name()));
  if (!device.has.history)
    throw InputError(
        "the recording has no events to replay. Call torch.cuda.memory._record_memory_history() before "
        "building the model");
  if (!device.has.reserved || !device.has.segments || !device.has.requested)
    throw InputError(
        "the recording does not have its segments, so a replay cannot be checked. Record a snapshot with "
        "torch.cuda.memory._dump_snapshot()");
  if (const Level start = source.levels.at(0); start.reserved > 0 || start.active > 0) {
    throw InputError(
        fmt::format("the trace starts too late: {} was reserved before it, and how other settings would have "
                    "laid that out is unknown. "
                    "Start recording before building the model, with a max_entries that holds the whole run",
                    formatBytes(std::max(start.reserved, start.active))));
  }
}

/// Finds the limit, or the lack of one, under which the recording's own settings give what was recorded.
void reproduce(Replay& replay, const AllocatorConf& recorded, std::optional<Bytes> given, WhatIf& result) {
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
      return;
    }
    furthest = std::max(furthest, *departure);
  }
  throw InputError(fmt::format(
      "under its own settings the replay departs from the recording at event {}. {}", formatCount(furthest),
      recorded.collectionThreshold > 0 && !given
          ? "It uses garbage_collection_threshold, so give the limit that the process ran under"
          : "It may come from another allocator, lack events, or have changed its settings as it ran"));
}

std::vector<std::string> usualConfs(const std::optional<MemoryLimit>& limit) {
  std::vector<std::string> confs{"", std::string(kExpandable), "max_split_size_mb:128",
                                 "max_split_size_mb:512", "roundup_power2_divisions:4"};
  // PyTorch ignores it unless the process has a limit.
  if (limit && limit->perProcess) confs.emplace_back("garbage_collection_threshold:0.8");
  return confs;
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

WhatIf predict(const Source& source, std::vector<std::string> confs, std::optional<Bytes> limit) {
  for (const std::string& conf : confs) parseAllocatorConf(conf);
  WhatIf result;
  try {
    checkReplayable(source);
    const AllocatorConf recorded = recordedConf(*source.recording, source.device);
    Replay replay(source, recorded);
    reproduce(replay, recorded, limit, result);
    result.limitInferred = result.limit && !limit;
    if (limit || (!result.limit && source.hints.capacity)) {
      result.limit = limit ? MemoryLimit{*limit} : MemoryLimit{*source.hints.capacity, false};
      result.baseline = replay.run(recorded, result.limit);
    }
    if (confs.empty()) confs = usualConfs(result.limit);
    std::vector<std::future<Trial>> trials;
    trials.reserve(confs.size());
    for (const std::string& text : confs) {
      trials.push_back(std::async(std::launch::async, [&] {
        const AllocatorConf conf = parseAllocatorConf(text);
        return Trial{text, conf == recorded,
                     conf == recorded ? result.baseline : replay.run(conf, result.limit)};
      }));
    }
    for (std::future<Trial>& trial : trials) result.trials.push_back(trial.get());
  } catch (const InputError& error) {
    return {.refusal = error.what()};
  }
  std::ranges::stable_sort(result.trials, {}, [](const Trial& trial) {
    return std::tuple(kNever - failureOf(trial.prediction), trial.prediction.peakReserved, !trial.asRecorded);
  });
  return result;
}

WhatIf adviseOnAllocator(const Source& source) {
  if (!source.device.ooms.empty()) {
    // Getting past one request is little help if live tensors are about to fill what is left.
    const Oom& oom = source.device.ooms.front();
    const Bytes needed = source.levels.at(oom.moment).requested + oom.size;
    const bool room = 10 * needed <= 9 * knownLimit(source).value_or(source.levels.peak().level.reserved);
    return room || explainOom(source, oom).cause == OomVerdict::Cause::Fragmentation ? predict(source)
                                                                                     : WhatIf();
  }
  // Without an OOM, only a saving that frees room for real work is worth a line.
  const Level peak = source.levels.peak().level;
  const Bytes worthwhile = std::max(256 * kMiB, peak.reserved / 5);
  if (peak.reserved - peak.requested < worthwhile) return {};
  WhatIf result = predict(source, {std::string(kExpandable)});
  const Trial* best = result.recommended();
  return best && peak.reserved - best->prediction.peakReserved >= worthwhile ? result : WhatIf();
}

}  // namespace tidemark
