#include "core/analysis/batch/batch_model.h"

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/index/site_totals.h"

namespace tidemark {
namespace {

/// No card is near it, and sums of sizes stay far from overflowing.
constexpr Bytes kLargestBlock = Bytes{1} << 42;
/// Blocks that do not scale linearly may be small today, so they are weighed at a batch this many times as
/// large.
constexpr std::int64_t kTimes = 16;
constexpr std::uint8_t kPerToken = 2;
constexpr std::uint8_t kScratch = kLaws.size();

Bytes peakOf(const Sample& sample) {
  return std::ranges::max(allocatedUnder(sample.index->device, {}));
}

/// A kernel's own buffer, which it frees at once.
bool isScratch(const Device& device, BlockId id) {
  constexpr std::uint32_t kLongestLife = 3;
  return id + kLongestLife < device.blocks.size() &&
         device.blocks[id].released < device.blocks[id + kLongestLife].born;
}

/// Of the few blocks without a counterpart, scratch does not grow. The rest do, which errs on the safe side.
std::uint8_t likeliestLaw(const Device& device, BlockId id, Laws laws) {
  if (laws.none()) return isScratch(device, id) ? kScratch : kPerToken;
  return static_cast<std::uint8_t>(std::countr_zero(laws.to_ulong()));
}

/// The site that holds the most of the `chosen` blocks at the peak, if they hold over a twentieth of it.
std::optional<SiteTotal> notableAtPeak(const DeviceIndex& index, const Rewrite& rewrite, const auto& chosen) {
  const std::vector<Bytes> levels = allocatedUnder(index.device, rewrite);
  const auto peak = std::ranges::max_element(levels);
  std::vector<BlockId> blocks;
  Bytes bytes = 0;
  index.live.forEach(peak - levels.begin(), BlockId(), [&](BlockId id) {
    if (!chosen(id)) return;
    blocks.push_back(id);
    bytes += rewrite.requested.empty() ? index.device.blocks[id].requested : rewrite.requested[id];
  });
  return 20 * bytes > *peak ? std::optional(totalsBySite(index, blocks).front()) : std::nullopt;
}

/// The last number from `low` on for which `holds`, which is taken to be true of `low` and false after
/// `high`.
std::int64_t lastWhere(std::int64_t low, std::int64_t high, const auto& holds) {
  const auto numbers = std::views::iota(low + 1, high + 1);
  return low + static_cast<std::int64_t>(std::ranges::partition_point(numbers, holds) - numbers.begin());
}

}  // namespace

BatchModel::BatchModel(std::vector<Sample> samples) : samples_(std::move(samples)) {
  for (const Sample& sample : samples_) {
    const Device& device = sample.index->device;
    if (!device.has.history || !device.has.tensors)
      throw InputError(fmt::format("{} has no history of tensors.", sample.name));
    if (!device.ooms.empty() && device.blocks.size() - device.blocksBornBefore(device.ooms.front().moment) <
                                    device.blocks.size() / 10)
      throw InputError(fmt::format(
          "{} ran out of memory, so the rest of its step is missing. Record a smaller batch.", sample.name));
  }
  requireDistinctWorkloads();
  std::ranges::stable_sort(samples_, std::greater(), [](const Sample& sample) {
    return sample.workload.batch * sample.workload.length;
  });
  std::vector<Laws> laws(base().index->device.blocks.size(), Laws().set());
  for (const Sample& other : samples_ | std::views::drop(1)) {
    requireSameJob(other);
    std::ranges::transform(laws, align(base(), other), laws.begin(), std::bit_and());
    laws_.resize(laws.size());
    for (BlockId id{}; id < laws.size(); ++id) laws_[id] = likeliestLaw(base().index->device, id, laws[id]);
    requireNoSquares(other, laws);
    requireLinearBlocks(other, laws);
  }
  for (const Sample& other : samples_ | std::views::drop(1)) requireSamePeak(other);
  replay_ = replayerOf(*base().index);
}

void BatchModel::requireDistinctWorkloads() const {
  const auto hasPartner = [&](const Sample& one) {
    return std::ranges::any_of(samples_, [&](const Sample& other) {
      return one.workload.length == other.workload.length && one.workload.batch != other.workload.batch;
    });
  };
  if (std::ranges::none_of(samples_, hasPartner))
    throw InputError("Two of the recordings must differ in their batch size, and in nothing else.");
}

void BatchModel::requireSameJob(const Sample& other) const {
  for (const auto& [one, second] : {std::pair(&base(), &other), {&other, &base()}}) {
    const std::vector<std::uint32_t> places = placesOf(*one->index);
    const auto known = placesOf(*second->index) | std::ranges::to<HashSet<std::uint32_t>>();
    const auto isNew = [&](BlockId id) {
      return one->index->device.blocks[id].born > 0 && !known.contains(places[id]);
    };
    if (const auto site = notableAtPeak(*one->index, {}, isNew)) {
      throw InputError(fmt::format(
          "These are not the same job: at the peak of {}, {} holds {} by calls that {} never makes.",
          one->name, one->index->sites.label(site->site), formatBytes(site->bytes), second->name));
    }
  }
}

void BatchModel::requireLinearBlocks(const Sample& other, std::span<const Laws> laws) const {
  const DeviceIndex& index = *base().index;
  const auto isOdd = [&](BlockId id) { return laws[id].none() && !isScratch(index.device, id); };
  if (const auto site =
          notableAtPeak(index, resized({base().workload.batch * kTimes, base().workload.length}), isOdd)) {
    throw InputError(
        fmt::format("The blocks do not scale linearly: {} from {} in {} is neither the same in {} nor in the "
                    "ratio of the sizes. "
                    "The sizes may be wrong, or the model or the lengths of its inputs may differ.",
                    formatBytes(site->bytes), index.sites.label(site->site), base().name, other.name));
  }
}

void BatchModel::requireNoSquares(const Sample& other, std::span<const Laws> laws) const {
  const DeviceIndex& index = *base().index;
  const Workload workload = base().workload;
  HashSet<std::pair<std::uint32_t, Bytes>> unmatched;
  for (const auto& [place, block, itsLaws] :
       std::views::zip(placesOf(*other.index), other.index->device.blocks, align(other, base()))) {
    if (itsLaws.none()) unmatched.insert({place, block.requested});
  }
  const std::vector<std::uint32_t> places = placesOf(index);
  const double square = Law{2, 2}.factor(workload, other.workload);
  const auto isSquare = [&](BlockId id) {
    return laws[id].none() &&
           unmatched.contains(
               {places[id], std::llround(static_cast<double>(index.device.blocks[id].requested) * square)});
  };
  Rewrite larger = resized({workload.batch * kTimes, workload.length});
  for (BlockId id{}; id < laws.size(); ++id) {
    if (isSquare(id)) larger.requested[id] = index.device.blocks[id].requested * kTimes * kTimes;
  }
  if (const auto site = notableAtPeak(index, larger, isSquare))
    throw InputError(
        fmt::format("The blocks do not scale linearly: those from {} grow with the square of the batch size, "
                    "or the sizes are wrong.",
                    index.sites.label(site->site)));
}

void BatchModel::requireSamePeak(const Sample& other) const {
  const Bytes predicted = peakAllocated(other.workload);
  if (predicted == peakOf(base()) &&
      peakAllocated({2 * base().workload.batch, base().workload.length}) == predicted)
    throw InputError(
        fmt::format("No block at the peak differs between {} and {}. Do they have the same batch size?",
                    base().name, other.name));
  // Allocated bytes include remainders of up to 1 MiB that the allocator did not split off.
  const Bytes recorded = peakOf(other);
  if (std::abs(predicted - recorded) > (recorded / 20) + (other.index->device.has.reserved ? 16 * kMiB : 0)) {
    throw InputError(
        fmt::format("These are not the same job: scaled to the size of {}, {} would peak at {}, not at {}.",
                    other.name, base().name, formatBytes(predicted), formatBytes(recorded)));
  }
}

Rewrite BatchModel::resized(Workload workload) const {
  std::array<double, kLaws.size() + 1> factors{};
  std::ranges::transform(kLaws, factors.begin(),
                         [&](Law law) { return law.factor(base().workload, workload); });
  factors[kScratch] = std::min(factors[kPerToken], 1.0);
  Rewrite rewrite;
  rewrite.requested.reserve(laws_.size());
  for (const auto& [block, law] : std::views::zip(base().index->device.blocks, laws_))
    rewrite.requested.push_back(std::llround(
        std::clamp<double>(static_cast<double>(block.requested) * factors.at(law), 1, kLargestBlock)));
  return rewrite;
}

Bytes BatchModel::peakAllocated(Workload workload) const {
  return std::ranges::max(allocatedUnder(base().index->device, resized(workload)));
}

BatchModel::Peaks BatchModel::peaksAt(Workload workload, std::optional<Bytes> limit) const {
  if (std::ranges::all_of(
          samples_, [&](const Sample& each) { return each.workload.length == base().workload.length; }) &&
      workload.length != base().workload.length)
    throw InputError("To predict another sequence length, add a recording whose length differs.");
  const Bytes allocated = peakAllocated(workload);
  if (allocated >= kLargestBlock)
    throw InputError(fmt::format("That would take over {}.", formatBytes(kLargestBlock)));
  if (!replay_) return {.allocated = allocated, .fits = !limit || allocated <= *limit};
  const Rewrite rewrite = resized(workload);
  if (limit) {
    const Prediction within = replay_(rewrite, MemoryLimit{*limit, false});
    if (!within.oom) return {within.peakAllocated, within.peakReserved};
  }
  const Prediction free = replay_(rewrite, {});
  return {free.peakAllocated, free.peakReserved, !limit};
}

std::int64_t BatchModel::largestBatch(std::int64_t length, Bytes limit) const {
  limit = std::min(limit, kLargestBlock - 1);
  const auto hasRoom = [&](std::int64_t batch) { return peakAllocated({batch, length}) <= limit; };
  std::int64_t bound = 1;
  while (bound < kLargestSize && hasRoom(bound)) bound *= 2;
  bound = lastWhere(bound / 2, bound - 1, hasRoom);
  if (!replay_) return bound;
  return lastWhere(0, bound, [&](std::int64_t batch) {
    return !replay_(resized({batch, length}), MemoryLimit{limit, false}).oom;
  });
}

}  // namespace tidemark
