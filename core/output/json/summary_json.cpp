#include "core/output/json/summary_json.h"

#include <ranges>

#include "core/analysis/modules/module_costs.h"
#include "core/findings/step_table.h"
#include "core/index/identity.h"
#include "core/output/json/advice_json.h"
#include "core/output/text/finding_text.h"
#include "core/output/text/statistics_table.h"
#include "core/query/query.h"

namespace tidemark {
namespace {

constexpr std::size_t kMostSites = 20;

Json siteJson(const Source& source, SiteId site) {
  return {{"site", source.sites.location(site)}, {"function", source.stacks.function(site)}};
}

Json sitesJson(const Source& source, const std::vector<SiteTotal>& totals) {
  Json list = Json::array();
  for (const SiteTotal& total : totals | std::views::take(kMostSites)) {
    Json& entry = list.emplace_back(siteJson(source, total.site));
    entry["bytes"] = total.bytes;
    entry["blocks"] = total.count;
  }
  return list;
}

/// Null if the recording cannot tell.
Json holdersJson(const Source& source, const std::vector<HolderTotal>& totals) {
  Json list;
  for (const HolderTotal& total : totals | std::views::take(kMostSites))
    list.push_back({{"path", pathOf(*source.recording, total.holder)}, {"bytes", total.bytes}});
  return list;
}

Json breakdownJson(const Breakdown& breakdown) {
  Json object;
  for (std::size_t i = 0; i < kCategoryKeys.size(); ++i)
    object[std::string(kCategoryKeys[i])] = breakdown.bytes[i];
  object["rounding"] = breakdown.rounding;
  return object;
}

Json trendsJson(const Source& source, const std::vector<const Trend*>& trends) {
  if (trends.empty() && !source.growth().conclusive) return nullptr;
  Json list = Json::array();
  for (const Trend* trend : trends) {
    Json& entry = list.emplace_back(siteJson(source, trend->site));
    entry["bytes_per_step"] = trend->bytesPerStep;
    entry["every_steps"] = trend->interval;
    entry["bytes"] = trend->bytes;
    entry["blocks"] = trend->blocks.size();
    entry["keeps_graph"] = trend->keepsGraph;
    entry["held_by"] = holdersJson(source, trend->heldBy);
    Json& others = entry["other_sites"] = Json::array();
    for (const SiteId site : trend->otherSites) others.push_back(siteJson(source, site));
    const Identity typical = identityOf(source, typicalOf(source, trend->blocks).block);
    for (const auto& [key, text] :
         {std::pair("dtype", typical.type), {"shape", typical.sizes}, {"op", typical.operatorName}})
      entry[key] = text.empty() ? Json() : Json(text);
  }
  return list;
}

Json differenceJson(const Source& source, const std::optional<StepDifference>& difference) {
  if (!difference) return nullptr;
  Json object = siteJson(source, source.siteOf(difference->block));
  object["step"] = difference->step;
  object["ordinary_step"] = difference->ordinaryStep;
  object["change"] = difference->larger ? "larger" : "more";
  object["now"] = difference->now;
  object["before"] = difference->before;
  return object;
}

Json oomJson(const Source& source, const OomVerdict& verdict) {
  const auto ifReserved = [&](Json value) { return source.device.has.reserved ? std::move(value) : Json(); };
  Json object = siteJson(source, source.sites.of(verdict.oom.stack));
  object["cause"] = ifReserved(verdict.cause == OomVerdict::Cause::Capacity ? "capacity" : "fragmentation");
  object["size"] = verdict.oom.size;
  object["event"] = verdict.oom.moment;
  object["step"] = orNull(verdict.step);
  object["phase"] = verdict.phase ? Json(nameOf(*verdict.phase)) : Json();
  object["live"] = verdict.level.active;
  object["unusable"] = ifReserved(verdict.unusable);
  object["largest_free"] = source.device.has.segments ? Json(verdict.largestFree) : Json();
  object["driver_free"] = orNull(verdict.oom.driverFree);
  object["process_limit"] = verdict.oom.driverFree ? Json(verdict.processLimit) : Json();
  object["outside_allocator"] = orNull(verdict.outsideAllocator);
  object["pinned_by"] = source.device.has.segments ? sitesJson(source, verdict.pinnedBy) : Json();
  object["filled_by"] = sitesJson(source, verdict.filledBy);
  object["held_by"] = holdersJson(source, verdict.heldBy);
  object["leaked"] = sitesJson(source, verdict.leaked);
  object["categories"] = breakdownJson(verdict.breakdown);
  object["difference"] = differenceJson(source, verdict.difference);
  object["advice"] = verdict.advice ? adviceJson(source, *verdict.advice) : Json();
  if (verdict.advice) object["advice"]["frees"] = verdict.adviceFrees;
  return object;
}

Json statedStepsJson(const Source& source) {
  const Statistics& statistics = source.recording->statistics;
  const std::size_t allocated = statistics.find("allocated_bytes.all.peak");
  const std::size_t reserved = statistics.find("reserved_bytes.all.peak");
  Json list;
  for (const Statistics::Row& row : rowsOfRank(statistics, source.device.index)) {
    if (!row.step) continue;
    list.push_back({{"index", *row.step},
                    {"peak_allocated", orNull(row.at(Statistics::End, allocated))},
                    {"peak_reserved", orNull(row.at(Statistics::End, reserved))}});
  }
  return list;
}

Json statisticsJson(const Source& source) {
  const Statistics& statistics = source.recording->statistics;
  Json list;
  for (const Statistics::Row& row : rowsOfRank(statistics, source.device.index)) {
    Json entry{
        {"rank", row.rank}, {"phase", row.phase}, {"epoch", orNull(row.epoch)}, {"step", orNull(row.step)}};
    Json start, end, change;
    for (std::size_t counter = 0; counter < statistics.counters.size(); ++counter) {
      const std::string& name = statistics.counters[counter].name;
      if (const auto value = row.at(Statistics::Start, counter)) start[name] = *value;
      if (const auto value = row.at(Statistics::End, counter)) end[name] = *value;
      if (const auto value = row.change(counter)) change[name] = *value;
    }
    entry["start"] = std::move(start);
    entry["end"] = std::move(end);
    entry["change"] = std::move(change);
    for (const auto& [key, edge] :
         {std::pair("start_snapshot", Statistics::Start), {"end_snapshot", Statistics::End}})
      entry[key] = row.readings[edge].snapshot.empty() ? Json() : Json(row.readings[edge].snapshot);
    list.push_back(std::move(entry));
  }
  return list;
}

Json stepsJson(const Source& source) {
  if (!source.device.has.allocations) return statedStepsJson(source);
  Json list;
  for (std::size_t step = 0; step < source.steps().list.size(); ++step) {
    const StepRow row = stepRow(source, step);
    list.push_back({{"index", row.index},
                    {"peak_allocated", orNull(row.peakAllocated)},
                    {"peak_reserved", orNull(row.peakReserved)}});
  }
  return list;
}

Json tracksJson(const Device& device) {
  constexpr std::array kKeys{"rss", "virtual_size", "worker_rss", "process_gpu", "", "worker_private"};
  Json object;
  for (const Track& track : device.tracks) {
    if (track.samples.empty() || track.isAuxiliary()) continue;
    object[kKeys[static_cast<int>(track.kind)]] = {
        {"peak", std::ranges::max(track.samples, {}, &Track::Sample::bytes).bytes},
        {"final", track.samples.back().bytes}};
  }
  return object;
}

Json modulesJson(const View& view) {
  const std::vector<ModuleRow> rows =
      moduleCosts(view, lastWholeStep(view.source.device, view.source.steps()));
  const std::vector<ModuleRow> ofRun = moduleCostsOfRun(view, {});
  Json list;
  for (const auto& [row, overRun] : std::views::zip(rows, ofRun) | std::views::drop(1)) {
    if (!row.shown) continue;
    const ModuleCost& cost = row.inclusive;
    list.push_back({{"name", row.name},
                    {"class", row.className},
                    {"calls", orNull(row.calls)},
                    {"saved_bytes", orNull(cost.saved)},
                    {"activation_bytes", orNull(cost.activation)},
                    {"rss_before", orNull(row.rssBefore)},
                    {"rss_after", orNull(row.rssAfter)},
                    {"rss_delta", orNull(cost.rssDelta)},
                    {"rss_delta_over_run", orNull(overRun.inclusive.rssDelta)},
                    {"forward_delta", orNull(cost.forwardDelta)},
                    {"forward_peak", orNull(row.forwardPeak)},
                    {"backward_delta", orNull(cost.backwardDelta)},
                    {"backward_peak", orNull(row.backwardPeak)},
                    {"parameter_bytes", orNull(cost.parameters)}});
  }
  return list;
}

/// Null unless the file has more of the process than its tensors, and enough steps to judge that.
Json hostGrowthJson(std::span<const Summary> devices) {
  constexpr std::array kPlaces{"workers", "gpu_outside_allocator", "unexplained", "fragmentation"};
  Json list;
  const auto add = [&](const char* where, const Json& site, Bytes bytesPerStep, Bytes bytes,
                       const Json& holders = {}) {
    Json& entry = list.emplace_back(Json{{"where", where}});
    entry.update(site);
    entry.update({{"bytes_per_step", bytesPerStep}, {"bytes", bytes}, {"held_by", holders}});
  };
  for (const Summary& summary : devices) {
    for (const ProcessGrowth::OtherDevice& other : summary.process.devices) {
      if (!other.isHeap()) continue;
      if (list.is_null() && other.view->source.growth().conclusive) list = Json::array();
      for (const Trend* trend : other.trends)
        add("heap", siteJson(other.view->source, trend->site), trend->bytesPerStep, trend->bytes,
            holdersJson(other.view->source, trend->heldBy));
    }
    for (const Pool& pool : summary.process.pools) {
      if (pool.bytesPerStep > 0)
        add(kPlaces.at(static_cast<std::size_t>(pool.kind)), {{"site", nullptr}, {"function", nullptr}},
            pool.bytesPerStep, pool.gain);
    }
  }
  return list;
}

Json processJson(const ProcessFacts& process) {
  if (!process.startedAt) return nullptr;
  const auto known = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"rank", orNull(process.rank)},
          {"world_size", orNull(process.worldSize)},
          {"host", known(process.host)},
          {"started_at_us", *process.startedAt},
          {"exception", process.failure ? Json(process.failure->exception) : Json()},
          {"python", known(process.pythonVersion)},
          {"torch", known(process.torchVersion)}};
}

Json deviceJson(const Summary& summary) {
  const Source& source = summary.source();
  const Device& device = source.device;
  Json object{{"kind", device.kind == DeviceKind::Accelerator ? "accelerator" : "host"},
              {"index", device.index},
              {"events", device.recordedEvents}};
  const std::vector<CounterRow> counters = counterRows(source);
  for (const CounterRow& row : counters) object["peak_" + std::string(row.name)] = orNull(row.peak);
  for (const CounterRow& row : counters) object["final_" + std::string(row.name)] = orNull(row.final);
  object["tracks"] = tracksJson(device);
  object["findings"] = Json::array();
  for (const Finding& finding : findingsOf(summary))
    object["findings"].push_back(describe(summary, finding).joined());
  object["top_sites"] = device.has.allocations ? sitesJson(source, summary.topSites) : Json();
  object["top_holders"] = holdersJson(source, summary.topHolders);
  object["hidden_by_filter"] = summary.hiddenAtPeak.bytes;
  object["steps"] = stepsJson(source);
  object["at_peak"] = device.has.history ? breakdownJson(summary.atPeak) : Json();
  object["leaks"] = trendsJson(source, summary.leaks);
  object["growing"] = trendsJson(source, summary.growing);
  object["cycles"] = trendsJson(source, summary.cycles);
  object["best_advice"] = summary.bestAdvice ? adviceJson(source, *summary.bestAdvice) : Json();
  object["steps_until_full"] = orNull(summary.stepsUntilFull);
  object["unusual_step"] = differenceJson(source, summary.unusualStep);
  Json& ooms = object["ooms"] = device.has.history || !device.ooms.empty() ? Json::array() : Json();
  constexpr std::size_t kMostOoms = 1000;
  for (const Oom& oom : source.device.ooms | std::views::take(kMostOoms))
    ooms.push_back(oomJson(source, explainOom(source, oom)));
  object["statistics"] = statisticsJson(source);
  return object;
}

}  // namespace

std::string summaryJson(const Recording& recording, std::span<const Summary> devices) {
  Json root{
      {"schema", 1}, {"notes", recording.notes.texts()}, {"devices", Json::array()}, {"modules", nullptr}};
  for (const Summary& summary : devices) {
    root["devices"].push_back(deviceJson(summary));
    if (devices.size() == 1 || &summary.source().device == &recording.devices[busiestDevice(recording)])
      root["modules"] = modulesJson(*summary.view);
  }
  root["process"] = processJson(recording.process);
  root["host_growth"] = hostGrowthJson(devices);
  Json& settings = root["allocator_settings"];
  for (const auto& [key, value] : recording.settings.shown) settings[key] = value;
  return dumpJson(root);
}

}  // namespace tidemark
