#pragma once

#include "core/findings/summary.h"

namespace tidemark {

/// What `tidemark summary` prints. It is safe to send to a terminal.
std::string summaryText(const Recording& recording, std::span<const Summary> devices);

/// The settings that differ from PyTorch's defaults, or a word saying that none does.
std::string describeSettings(const AllocatorSettings& settings);

}  // namespace tidemark
