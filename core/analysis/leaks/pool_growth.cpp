#include "core/analysis/leaks/pool_growth.h"

#include "core/analysis/leaks/floor_rise.h"
#include "core/index/samples.h"

namespace tidemark {
namespace {

constexpr Bytes kLeastGain = 16 * kMiB;

std::vector<Track::Sample> samplesOf(const Device& device, Track::Kind kind) {
  const auto track = std::ranges::find(device.tracks, kind, &Track::kind);
  return track == device.tracks.end() ? std::vector<Track::Sample>() : track->samples;
}

std::optional<Pool> judge(Pool::Kind kind, std::span<const Track::Sample> samples, const Steps& steps,
                          Bytes leastGain, std::size_t idleSteps = 0) {
  if (steps.list.empty() ||
      std::ranges::none_of(samples, [](const Track::Sample& sample) { return sample.bytes > 0; }))
    return std::nullopt;
  // As for blocks, the last step is left out: workers exit in it.
  std::vector<Bytes> values(steps.list.size() - 1 - idleSteps);
  for (std::size_t step = 0; step < values.size(); ++step)
    values[step] = sampleAt(samples, steps.list[step].last).value_or(0);
  const Readings readings = kind == Pool::Kind::Unexplained ? Readings::EveryStep : Readings::Sparse;
  const FloorRise rise = findFloorRise(values, leastGain, readings).value_or(FloorRise());
  return Pool{kind, (rise.bytesPerStep + steps.stride - 1) / steps.stride, rise.gain};
}

}  // namespace

std::optional<Pool> judgeWorkers(const DeviceIndex& index, const Steps& steps) {
  // Workers load ahead, so they have nothing to do in the last steps of a run.
  const std::size_t idleSteps = std::min<std::size_t>(steps.list.size() / 5, 64);
  return judge(Pool::Kind::Workers, samplesOf(index.device, Track::Kind::WorkerPrivate), steps, kLeastGain,
               idleSteps);
}

bool lastsToJudgeWorkers(const DeviceIndex& index, const Steps& steps) {
  constexpr Microseconds kSecond = 1'000'000;
  return index.device.timeAt(steps.list.back().last) - index.device.timeAt(steps.list.front().first) >=
         kSecond;
}

std::optional<Pool> judgeGpuOutsideAllocator(const DeviceIndex& index, const Steps& steps) {
  std::vector<Track::Sample> samples = samplesOf(index.device, Track::Kind::ProcessGpu);
  for (Track::Sample& sample : samples) sample.bytes -= index.levels.at(sample.moment).reserved;
  return judge(Pool::Kind::GpuOutsideAllocator, samples, steps, kLeastGain);
}

std::optional<Pool> judgeResidentMemory(const DeviceIndex& index, const Steps& steps, Bytes explained,
                                        Bytes workingSet) {
  // malloc keeps some of what is freed, so RSS wanders in a healthy loop, and more so in a large one.
  std::optional<Pool> pool =
      judge(Pool::Kind::Unexplained, samplesOf(index.device, Track::Kind::AnonymousRss), steps,
            std::max(2 * kLeastGain, workingSet / 2));
  if (!pool || pool->bytesPerStep == 0) return pool;
  if (2 * explained >= pool->bytesPerStep) return Pool{Pool::Kind::Unexplained};
  const double share = 1 - (static_cast<double>(explained) / static_cast<double>(pool->bytesPerStep));
  // If malloc's own heap grew as much, with no live blocks to fill it, then it is full of holes.
  const std::vector<Track::Sample> heap = samplesOf(index.device, Track::Kind::MallocHeap);
  const auto heapAt = [&](std::size_t step) { return sampleAt(heap, steps.list[step].last).value_or(0); };
  const bool fragmented = 2 * (heapAt(steps.list.size() - 2) - heapAt(steps.list.size() / 4)) >= pool->gain;
  return Pool{fragmented ? Pool::Kind::Fragmentation : Pool::Kind::Unexplained,
              pool->bytesPerStep - explained, static_cast<Bytes>(share * static_cast<double>(pool->gain))};
}

}  // namespace tidemark
