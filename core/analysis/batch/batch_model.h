#pragma once

#include "core/analysis/allocator/what_if.h"
#include "core/analysis/batch/alignment.h"

namespace tidemark {

/// How a job's memory depends on its batch size and sequence length. docs/advice.md gives the method.
class BatchModel {
 public:
  struct Peaks {
    Bytes allocated = 0;
    /// Empty if the allocator cannot be replayed.
    std::optional<Bytes> reserved;
    bool fits = true;
  };

  static constexpr std::int64_t kLargestSize = 1'000'000'000;

  /// Throws InputError, with the cause, unless they are of one job whose blocks scale linearly with its
  /// batch.
  explicit BatchModel(std::vector<Sample> samples);

  /// Under a limit, the allocator gives back what it has cached before it fails.
  Peaks peaksAt(Workload workload, std::optional<Bytes> limit = {}) const;
  /// 0 if not even 1 does.
  std::int64_t largestBatch(std::int64_t length, Bytes limit) const;

  /// The largest, whose requests are resized. It chooses its kernels most like a larger one.
  const Sample& base() const { return samples_.front(); }
  const std::vector<Sample>& samples() const { return samples_; }

 private:
  void requireDistinctWorkloads() const;
  void requireSameJob(const Sample& other) const;
  void requireLinearBlocks(const Sample& other, std::span<const Laws> laws) const;
  void requireNoSquares(const Sample& other, std::span<const Laws> laws) const;
  void requireSamePeak(const Sample& other) const;
  Rewrite resized(Workload workload) const;
  Bytes peakAllocated(Workload workload) const;

  std::vector<Sample> samples_;
  /// By block of the base: a place in kLaws, or one past them for a kernel's scratch.
  std::vector<std::uint8_t> laws_;
  Replayer replay_;
};

}  // namespace tidemark
