#pragma once

#include <optional>

#include "core/agent/loader/hook.h"
#include "core/wire/records.h"

/// Many programs learn their rank only after they have started: they set RANK themselves, or pass it to
/// init_process_group().
namespace tidemark::agent {

/// Call it only on a thread of the trainer's, which may be changing the environment.
std::optional<live::Rank> currentRank();

/// The first process group that a program makes has all its ranks.
void noticeProcessGroup(int rank, int size);

void addRankHooks(HookList& list);

}  // namespace tidemark::agent
