#pragma once

#include <string>

#include "core/index/block_mask.h"

namespace tidemark {

/// "main():meter.values[*]"; empty for kNoHolder.
std::string pathOf(const Recording& recording, HolderId holder);
/// Whether the path of `holder` starts with that of `outer`.
bool isWithin(const Recording& recording, HolderId holder, HolderId outer);
/// The longest path with which both start.
HolderId commonHolder(const Recording& recording, HolderId one, HolderId other);

/// By the nearest search that found the block, before `moment` or after it.
HolderId holderNear(const Device& device, BlockId block, Moment moment);
/// The one that held it the longest.
HolderId mainHolderOf(const Device& device, BlockId block);

/// The blocks that were ever held by a holder for which `chosen` is true.
BlockMask blocksHeldBy(const Device& device, std::span<const std::uint8_t> chosen);
/// The same for one holder, and all within it.
BlockMask blocksHeldBy(const Recording& recording, const Device& device, HolderId holder);

}  // namespace tidemark
