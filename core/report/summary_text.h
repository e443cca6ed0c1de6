#pragma once

#include "core/report/summary.h"

namespace tidemark {

/// What `tidemark summary` prints. It is safe to send to a terminal.
std::string summaryText(const Recording& recording, std::span<const Summary> devices);

/// Wraps at spaces, and escapes `text` for a terminal. Lines after the first are indented as far as `lead`.
std::string paragraph(std::string_view lead, std::string_view text);
std::string bytesOrUnknown(std::optional<Bytes> bytes);

/// The settings that differ from PyTorch's defaults, or a word saying that none does.
std::string describeSettings(const AllocatorSettings& settings);

}  // namespace tidemark
