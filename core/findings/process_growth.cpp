#include "core/findings/process_growth.h"

#include "core/query/query.h"

namespace tidemark {
namespace {

/// What the recorded blocks account for in the process's resident memory.
struct HostBlocks {
  void add(const Source& source) {
    if (source.device.kind == DeviceKind::Accelerator) return;
    const Growth& growth = source.growth();
    for (const std::vector<Trend>* trends : {&growth.leaks, &growth.growing, &growth.cycles}) {
      for (const Trend& trend : *trends) bytesPerStep += trend.bytesPerStep;
    }
    if (source.device.kind != DeviceKind::Heap) peak += source.levels.peak().level.active;
  }

  Bytes bytesPerStep = 0;
  Bytes peak = 0;
};

}  // namespace

std::vector<const Trend*> shownAmong(const std::vector<Trend>& trends, const View& view) {
  std::vector<const Trend*> shown;
  for (const Trend& trend : trends) {
    if (std::ranges::any_of(trend.blocks, [&](BlockId id) { return view.shows(id); }))
      shown.push_back(&trend);
  }
  return shown;
}

std::vector<const Trend*> trendsThatMatter(const View& view) {
  const Growth& growth = view.source.growth();
  std::vector<const Trend*> trends = shownAmong(growth.leaks, view);
  for (const std::vector<Trend>* others : {&growth.growing, &growth.cycles}) {
    std::ranges::copy_if(shownAmong(*others, view), std::back_inserter(trends),
                         [](const Trend* trend) { return trend->bytes >= kSizeThatMatters; });
  }
  return trends;
}

bool ProcessGrowth::grows() const {
  return std::ranges::any_of(devices, [](const OtherDevice& device) { return !device.trends.empty(); }) ||
         std::ranges::any_of(pools, [](const Pool& pool) { return pool.bytesPerStep > 0; });
}

ProcessGrowth findProcessGrowth(const View& view, const ProcessGrowth& earlier) {
  const Source& source = view.source;
  const std::vector<Device>& devices = source.recording->devices;
  ProcessGrowth process;
  const auto add = [&](const std::optional<Pool>& pool) {
    if (pool) process.pools.push_back(*pool);
  };
  add(judgeGpuOutsideAllocator(source, source.steps().wholeRun()));
  if (!source.device.has.allocations || !source.leads()) return process;
  for (std::size_t slot = 0; slot < devices.size(); ++slot) {
    if (&devices[slot] == &source.device) continue;
    const auto other =
        earlier.devices.empty()
            ? viewBeside(view, slot)
            : std::make_shared<View>(earlier.devices[process.devices.size()].view->sharedSource, view.filter);
    process.devices.push_back({slot, other, trendsThatMatter(*other)});
  }
  const std::optional<Pool> workers = judgeWorkers(source, source.steps().wholeRun());
  process.workersTooBrief =
      workers && workers->bytesPerStep == 0 && !lastsToJudgeWorkers(source, source.steps().wholeRun());
  if (!process.workersTooBrief) add(workers);
  HostBlocks host;
  host.add(source);
  for (const ProcessGrowth::OtherDevice& other : process.devices) host.add(other.view->source);
  add(judgeResidentMemory(source, source.steps().wholeRun(), host.bytesPerStep, host.peak));
  return process;
}

}  // namespace tidemark
