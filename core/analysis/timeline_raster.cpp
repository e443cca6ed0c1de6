#include "core/analysis/timeline_raster.h"

#include <cmath>
#include <ranges>
#include <utility>

namespace tidemark {
namespace {

/// The live blocks in stacking order, carried from one column to the next. They are kept in bundles, so
/// that a bundle in which nothing was freed, or on which no row falls, costs one step.
class LiveStack {
 public:
  LiveStack(const View& view, const BlockMask& lit) : view_(view), lit_(lit) {}

  void advance(Moment moment) {
    bool emptied = false;
    for (Bundle& bundle : bundles_) {
      if (bundle.firstFreed <= moment) emptied |= bundle.dropFreed(moment);
    }
    if (emptied) std::erase_if(bundles_, [](const Bundle& bundle) { return bundle.entries.empty(); });
    nextBlock_ = view_.source.live.forEach(moment, nextBlock_, [&](BlockId id) {
      if (!view_.shows(id)) return;
      if (bundles_.empty() || bundles_.back().entries.size() == kBundleSize) {
        bundles_.emplace_back().entries.reserve(kBundleSize);
      }
      const Block& block = view_.source.device.blocks[id];
      Bundle& bundle = bundles_.back();
      bundle.entries.push_back({bundle.bytes += block.size, id, block.freed});
      bundle.firstFreed = std::min(bundle.firstFreed, block.freed);
      bundle.mayHaveLit |= !lit_.empty() && lit_[id];
    });
  }

  void addBands(Bytes total, double bytesPerRow, std::vector<Raster::Band>& bands) const {
    const double rowsPerByte = 1 / bytesPerRow;
    const auto rows = static_cast<int>(std::ceil(static_cast<double>(total) * rowsPerByte));
    // The top row is partly empty; it goes to the topmost block.
    const auto middleOf = [&](int row) {
      return std::min(static_cast<Bytes>((row + 0.5) * bytesPerRow), total - 1);
    };
    int row = 0;
    Bytes base = 0;
    for (const Bundle& bundle : bundles_) {
      auto entry = bundle.entries.begin();
      for (Bytes offset = 0; row < rows && (offset = middleOf(row) - base) < bundle.bytes; ++entry) {
        while (entry->end <= offset) ++entry;
        const Bytes end = base + entry->end;
        const int top =
            end == total ? rows : static_cast<int>(std::ceil((static_cast<double>(end) * rowsPerByte) - 0.5));
        bands.push_back({entry->block, row, std::clamp(top, row + 1, rows)});
        row = bands.back().top;
        if (std::next(entry) == bundle.entries.end()) break;
      }
      base += bundle.bytes;
    }
    if (!lit_.empty()) addThinLitBands(rowsPerByte, rows, bands);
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

    /// True if none is left.
    bool dropFreed(Moment moment) {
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
      return kept == 0;
    }
  };

  void addThinLitBands(double rowsPerByte, int rows, std::vector<Raster::Band>& bands) const {
    const auto rowOf = [&](Bytes offset) {
      return static_cast<int>(static_cast<double>(offset) * rowsPerByte);
    };
    int lastRow = -1;
    Bytes base = 0;
    for (const Bundle& bundle : bundles_) {
      if (bundle.mayHaveLit && rowOf(base + bundle.bytes) > lastRow) {
        Bytes start = 0;
        for (const Entry& entry : bundle.entries) {
          const int row = rowOf(base + start);
          const Bytes size = entry.end - std::exchange(start, entry.end);
          const bool thin = static_cast<double>(size) * rowsPerByte < 1;
          if (thin && row > lastRow && row < rows && lit_[entry.block])
            bands.push_back({entry.block, lastRow = row, row + 1});
        }
      }
      base += bundle.bytes;
    }
  }

  const View& view_;
  const BlockMask& lit_;
  std::vector<Bundle> bundles_;
  BlockId nextBlock_ = 0;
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

Raster rasterize(const View& view, std::span<const Peak> columns, double bytesPerRow, const BlockMask& lit) {
  Raster raster;
  LiveStack stack(view, lit);
  for (std::size_t x = 0; x < columns.size(); ++x) {
    if (x > 0 && columns[x].moment == columns[x - 1].moment) {
      raster.ends.push_back(raster.ends.back());
      continue;
    }
    const std::size_t first = raster.bands.size();
    stack.advance(columns[x].moment);
    stack.addBands(columns[x].level.active, bytesPerRow, raster.bands);
    raster.ends.emplace_back(first, raster.bands.size() - first);
  }
  return raster;
}

}  // namespace tidemark
