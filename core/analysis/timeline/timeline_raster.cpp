#include "core/analysis/timeline/timeline_raster.h"

#include <cmath>
#include <ranges>
#include <utility>

#include "core/base/cancellation.h"

namespace tidemark {
namespace {

/// The live blocks from the bottom up, carried from one column to the next. Neighbouring blocks are kept in
/// bundles. A column redraws only the bundles above its lowest change, and skips whole any bundle that is too
/// thin to get a row of pixels.
class LiveStack {
 public:
  LiveStack(const Subset& subset, const BlockMask& lit, double bytesPerRow)
      : subset_(subset), lit_(lit), bytesPerRow_(bytesPerRow), rowsPerByte_(1 / bytesPerRow) {}

  /// Moments must not decrease.
  void addColumn(Moment moment, std::vector<Raster::Band>& bands) {
    // One row less, since the top row of a column is drawn though it is partly empty.
    const int unchangedRows = rowOf(dropFreed(moment)) - 1;
    addBorn(moment);
    for (std::vector<Raster::Band>* kept : {&bands_, &thinLitBands_}) {
      while (!kept->empty() && kept->back().top > unchangedRows) kept->pop_back();
    }
    extendBands();
    if (!lit_.empty()) extendThinLitBands(std::max(unchangedRows, 0));
    for (const std::vector<Raster::Band>* part : {&bands_, &thinLitBands_})
      bands.insert(bands.end(), part->begin(), part->end());
  }

 private:
  static constexpr std::size_t kBundleSize = 64;

  struct Entry {
    /// Within the bundle.
    Bytes end;
    BlockId block;
    Moment freed;
  };

  struct Bundle {
    std::vector<Entry> entries;
    Bytes bytes = 0;
    Moment firstFreed = kNever;
    bool mayHaveLit = false;
    /// The bytes beneath it, and the first moment at which it or any of those loses a block.
    Bytes base = 0;
    Moment firstFreedUpToHere = kNever;

    Bytes end() const { return base + bytes; }

    void dropFreed(Moment moment) {
      std::size_t kept = 0;
      Bytes start = 0;
      bytes = 0;
      firstFreed = kNever;
      for (const Entry entry : entries) {
        const Bytes size = entry.end - std::exchange(start, entry.end);
        if (entry.freed <= moment) continue;
        entries[kept++] = {bytes += size, entry.block, entry.freed};
        firstFreed = std::min(firstFreed, entry.freed);
      }
      entries.resize(kept);
    }
  };

  int rowOf(Bytes offset) const { return static_cast<int>(static_cast<double>(offset) * rowsPerByte_); }
  Bytes total() const { return bundles_.empty() ? 0 : bundles_.back().end(); }
  int rows() const { return static_cast<int>(std::ceil(static_cast<double>(total()) * rowsPerByte_)); }

  /// Returns how many bytes at the bottom stay as they were.
  Bytes dropFreed(Moment moment) {
    const auto lowest = std::ranges::partition_point(
        bundles_, [&](const Bundle& bundle) { return bundle.firstFreedUpToHere > moment; });
    if (lowest == bundles_.end()) return total();
    const Bytes unchanged = lowest->base;
    Bytes base = unchanged;
    Moment firstFreed = lowest == bundles_.begin() ? kNever : std::prev(lowest)->firstFreedUpToHere;
    for (Bundle& bundle : std::span(lowest, bundles_.end())) {
      if (bundle.firstFreed <= moment) bundle.dropFreed(moment);
      bundle.base = std::exchange(base, base + bundle.bytes);
      bundle.firstFreedUpToHere = firstFreed = std::min(firstFreed, bundle.firstFreed);
    }
    bundles_.erase(
        std::remove_if(lowest, bundles_.end(), [](const Bundle& bundle) { return bundle.entries.empty(); }),
        bundles_.end());
    return unchanged;
  }

  void addBorn(Moment moment) {
    nextBlock_ = subset_.index.live.forEach(moment, nextBlock_, [&](BlockId id) {
      if (!subset_.shows(id)) return;
      if (bundles_.empty() || bundles_.back().entries.size() == kBundleSize) {
        bundles_.push_back(
            {.base = total(),
             .firstFreedUpToHere = bundles_.empty() ? kNever : bundles_.back().firstFreedUpToHere});
        bundles_.back().entries.reserve(kBundleSize);
      }
      const Block& block = subset_.index.device.blocks[id];
      Bundle& bundle = bundles_.back();
      bundle.entries.push_back({bundle.bytes += block.size, id, block.freed});
      bundle.firstFreed = std::min(bundle.firstFreed, block.freed);
      bundle.firstFreedUpToHere = std::min(bundle.firstFreedUpToHere, block.freed);
      bundle.mayHaveLit |= !lit_.empty() && lit_[id];
    });
  }

  void extendBands() {
    const int rows = this->rows();
    auto bundle = bundles_.begin();
    std::size_t entry = 0;
    for (int row = bands_.empty() ? 0 : bands_.back().top; row < rows; row = bands_.back().top) {
      // The top row is partly empty; it goes to the topmost block.
      const Bytes middle = std::min(static_cast<Bytes>((row + 0.5) * bytesPerRow_), total() - 1);
      if (bundle->end() <= middle) {
        bundle = std::ranges::upper_bound(bundle, bundles_.end(), middle, {}, &Bundle::end);
        entry = 0;
      }
      while (bundle->base + bundle->entries[entry].end <= middle) ++entry;
      const Bytes end = bundle->base + bundle->entries[entry].end;
      const int top = end == total()
                          ? rows
                          : static_cast<int>(std::ceil((static_cast<double>(end) * rowsPerByte_) - 0.5));
      bands_.push_back({bundle->entries[entry].block, row, std::clamp(top, row + 1, rows)});
    }
  }

  void extendThinLitBands(int firstRow) {
    const int rows = this->rows();
    int lastRow = firstRow - 1;
    const auto lowest = std::ranges::partition_point(
        bundles_, [&](const Bundle& bundle) { return rowOf(bundle.end()) < firstRow; });
    for (const Bundle& bundle : std::span(lowest, bundles_.end())) {
      if (!bundle.mayHaveLit || rowOf(bundle.end()) <= lastRow) continue;
      Bytes start = 0;
      for (const Entry& entry : bundle.entries) {
        const int row = rowOf(bundle.base + start);
        const Bytes size = entry.end - std::exchange(start, entry.end);
        const bool thin = static_cast<double>(size) * rowsPerByte_ < 1;
        if (thin && row > lastRow && row < rows && lit_[entry.block])
          thinLitBands_.push_back({entry.block, lastRow = row, row + 1});
      }
    }
  }

  const Subset& subset_;
  const BlockMask& lit_;
  double bytesPerRow_;
  double rowsPerByte_;
  /// Those of the last column.
  std::vector<Raster::Band> bands_;
  std::vector<Raster::Band> thinLitBands_;
  std::vector<Bundle> bundles_;
  BlockId nextBlock_{};
};

}  // namespace

std::vector<Peak> columnPeaks(const Levels& levels, std::span<const Range> columns) {
  std::vector<Peak> peaks;
  peaks.reserve(columns.size());
  for (const Range& range : columns) peaks.push_back(levels.peak(range));
  return peaks;
}

BlockId Raster::blockAt(int x, int row) const {
  if (x < 0 || x >= std::ssize(ends)) return kNoBlock;
  for (const Band& band : column(x) | std::views::reverse) {
    if (band.bottom <= row && row < band.top) return band.block;
  }
  return kNoBlock;
}

Raster rasterize(const Subset& subset, std::span<const Peak> columns, double bytesPerRow,
                 const BlockMask& lit) {
  Raster raster;
  LiveStack stack(subset, lit, bytesPerRow);
  for (std::size_t x = 0; x < columns.size(); ++x) {
    stopIfCancelled();
    if (x > 0 && columns[x].moment == columns[x - 1].moment) {
      raster.ends.push_back(raster.ends.back());
      continue;
    }
    const std::size_t first = raster.bands.size();
    stack.addColumn(columns[x].moment, raster.bands);
    raster.ends.emplace_back(first, raster.bands.size() - first);
  }
  return raster;
}

}  // namespace tidemark
