#pragma once

#include <optional>

#include "core/base/text.h"
#include "core/wire/records.h"

namespace tidemark::live {

/// The variables in which launchers give the rank and the number of ranks, innermost launcher first.
constexpr std::array<std::pair<const char*, const char*>, 4> kRankVariables{
    {{"RANK", "WORLD_SIZE"},
     {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
     {"PMI_RANK", "PMI_SIZE"},
     {"SLURM_PROCID", "SLURM_NTASKS"}}};

/// `valueOf` gives the text of an environment variable, which is empty if it is not set.
template <class ValueOf>
std::optional<Rank> rankInEnvironment(ValueOf valueOf) {
  for (const auto& [rankName, countName] : kRankVariables) {
    if (const auto rank = wholeNumber<std::uint32_t>(valueOf(rankName)))
      return Rank{*rank, wholeNumber<std::uint32_t>(valueOf(countName)).value_or(0)};
  }
  return std::nullopt;
}

}  // namespace tidemark::live
