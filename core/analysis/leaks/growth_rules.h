#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/model/types.h"

/// Judgements on what one site holds at the end of each step.
namespace tidemark {

struct Rise {
  Bytes bytesPerStep = 0;
  std::size_t interval = 1;
};

/// Whether the number of blocks that are never given back keeps growing up to the last step.
/// `before` is the number held when the first step began.
std::optional<Rise> steadyLeak(std::span<const std::int64_t> counts, std::span<const Bytes> bytes,
                               std::int64_t before);

/// Whether a steady number of blocks gets larger step after step.
std::optional<Rise> steadyEnlargement(std::span<const std::int64_t> counts, std::span<const Bytes> bytes);

/// The steps in which blocks that had piled up over three steps or more were freed at once.
std::vector<std::size_t> collapses(std::span<const std::int64_t> counts);

}  // namespace tidemark
