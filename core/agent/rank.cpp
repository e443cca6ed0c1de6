#include "core/agent/rank.h"

#include "core/agent/recorder/recorder.h"
#include "core/channel/rank_variables.h"

namespace tidemark::agent {
namespace {

/// Aligned, so that Clang needs no libatomic for it.
struct alignas(8) Group {
  int rank = 0;
  int size = 0;
};
std::atomic<Group> firstGroup;

void announceRank() {
  if (const std::optional<live::Rank> rank = currentRank())
    withRecorder([&](Recorder& recorder) { recorder.ring.write(*rank); });
}

int setVariable(const char* name, const char* value, int overwrite) {
  const int result = original<setVariable>.load()(name, value, overwrite);
  if (result == 0 && isOneOf(name, {"RANK", "WORLD_SIZE"})) announceRank();
  return result;
}

}  // namespace

std::optional<live::Rank> currentRank() {
  const auto valueOf = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value ? value : "");
  };
  // The group knows best: a launcher's variables may count nodes, or come from a parent process.
  const Group group = firstGroup;
  if (group.size > 1)
    return live::Rank{static_cast<live::Field>(group.rank), static_cast<live::Field>(group.size)};
  return live::rankInEnvironment(valueOf);
}

void noticeProcessGroup(int rank, int size) {
  // After an attach, the first group that is seen may be a part of an earlier one.
  if (Group none;
      std::getenv(live::kLauncherVariable) && firstGroup.compare_exchange_strong(none, {rank, size}))
    announceRank();
}

void addRankHooks(HookList& list) {
  list.add<setVariable>(Hook{"setenv", list.libraries.findVariable("setenv")});
}

}  // namespace tidemark::agent
