#include "core/analysis/compare/frame_matching.h"

#include <map>
#include <numeric>
#include <ranges>

#include "core/base/cancellation.h"
#include "core/base/text.h"

namespace tidemark {
namespace {

/// Past this many pairs, of lines or of files with one name, only what is equal matches.
constexpr std::size_t kMostPairs = 1'000'000;
constexpr int kShiftCost = 3;

/// A frame, and what the recording shows that it does.
struct Line {
  FrameId frame{};
  int number = 0;
  std::string_view function;
  /// Of the names of the functions that it calls.
  std::size_t calleeHash = 0;
  /// Of the first block allocated beneath it.
  Bytes firstSize = 0;
};

/// In the order of the file.
using Lines = std::vector<Line>;
/// By path.
using Namesakes = std::map<std::string, Lines>;

std::vector<Line> describeFrames(const DeviceIndex& index) {
  const StackTable& stacks = index.stacks;
  std::vector<Line> lines(stacks.frameCount());
  for (FrameId frame{}; frame < lines.size(); ++frame)
    lines[frame] = {frame, stacks.frame(frame).line, stacks.function(frame)};
  std::vector<bool> seen(stacks.stackCount());
  HashSet<std::uint64_t> calls;
  for (const Block& block : index.device.blocks) {
    StringId callee = kEmptyString;
    for (StackId stack = block.stack; stack != kEmptyStack; stack = stacks.caller(stack)) {
      const FrameId frame = stacks.innermost(stack);
      if (index.sites.hasPython() && !index.sites.isPython(frame)) continue;
      if (calls.insert(pairKey(frame, callee)).second)
        lines[frame].calleeHash += std::hash<std::string_view>()(stacks.text(callee));
      if (lines[frame].firstSize == 0) lines[frame].firstSize = block.requested;
      if (seen[stack]) break;
      seen[stack] = true;
      callee = stacks.frame(frame).function;
    }
  }
  return lines;
}

/// A frame without a line stands alone, under its function's name.
std::map<std::string, Namesakes> filesByName(const DeviceIndex& index) {
  std::map<std::string, Namesakes> files;
  for (const Line& line : describeFrames(index)) {
    const std::string path = index.sites.path(line.frame);
    files[std::string(line.number > 0 ? baseName(path) : line.function)][path].push_back(line);
  }
  for (Namesakes& namesakes : files | std::views::values) {
    for (Lines& lines : namesakes | std::views::values)
      std::ranges::sort(lines, {}, [](const Line& line) { return std::pair(line.number, line.function); });
  }
  return files;
}

int likeness(const Line& a, const Line& b) {
  return 2 + (a.calleeHash == b.calleeHash ? 2 : 0) + (a.firstSize == b.firstSize ? 4 : 0);
}

void matchEqualLines(const Lines& before, const Lines& after, std::vector<FrameId>& matches) {
  const auto place = [](const Line& line) { return std::pair(line.number, line.function); };
  for (const Line& line : before) {
    const auto found = std::ranges::lower_bound(after, place(line), {}, place);
    if (found != after.end() && place(*found) == place(line)) matches[line.frame] = found->frame;
  }
}

/// Pairs the lines of two versions of a file, in order, so that the pairs are as alike as can be. An edit
/// shifts all lines after it by one amount, so a pairing is penalised each time that its shift changes.
void align(const Lines& before, const Lines& after, int shiftCost, std::vector<FrameId>& matches) {
  if (before.size() * after.size() > kMostPairs) return matchEqualLines(before, after, matches);
  struct Chain {
    int score = 0;
    FrameId from{};
    FrameId to{};
    std::size_t previous = 0;
  };
  std::vector<Chain> chains(1);
  const auto better = [&](std::size_t a, std::size_t b) { return chains[b].score > chains[a].score ? b : a; };
  HashMap<int, std::size_t> bestByShift{{0, 0}};
  std::vector<std::size_t> best(after.size() + 1);  // among the lines so far and the first j of `after`
  for (const Line& line : before) {
    const std::vector<std::size_t> earlier = best;
    const std::size_t firstNew = chains.size();
    for (std::size_t j = 0; j < after.size(); ++j) {
      best[j + 1] = better(best[j + 1], best[j]);
      if (line.function != after[j].function) continue;
      const int shift = after[j].number - line.number;
      Chain chain{chains[earlier[j]].score - shiftCost, line.frame, after[j].frame, earlier[j]};
      const auto same = bestByShift.find(shift);
      if (same != bestByShift.end() && same->second < firstNew && chains[same->second].score >= chain.score) {
        chain.score = chains[same->second].score;
        chain.previous = same->second;
      }
      chain.score += likeness(line, after[j]);
      chains.push_back(chain);
      bestByShift[shift] = chains.size() - 1;
      best[j + 1] = better(best[j + 1], chains.size() - 1);
    }
  }
  for (std::size_t id = best.back(); id != 0; id = chains[id].previous)
    matches[chains[id].from] = chains[id].to;
}

void matchFile(Lines before, Lines after, std::vector<FrameId>& matches) {
  constexpr int kMostPasses = 4;
  // Code that moved past other code is left over by a pass that keeps the order. It needs more evidence.
  for (int pass = 0; pass < kMostPasses; ++pass) {
    align(before, after, pass == 0 ? kShiftCost : 2 * kShiftCost, matches);
    HashSet<FrameId> taken;
    for (const Line& line : before) taken.insert(matches[line.frame]);
    std::erase_if(before, [&](const Line& line) { return matches[line.frame] != kNoMatch; });
    if (std::erase_if(after, [&](const Line& line) { return taken.contains(line.frame); }) == 0) return;
  }
}

/// Files whose paths end alike for longest pair off first.
void matchNamesakes(const Namesakes& before, const Namesakes& after, std::vector<FrameId>& matches) {
  using File = const Namesakes::value_type*;
  std::vector<std::tuple<std::ptrdiff_t, File, File>> pairs;
  const bool few = before.size() * after.size() <= kMostPairs;
  for (const auto& from : before) {
    const auto [first, last] = few ? std::pair(after.begin(), after.end()) : after.equal_range(from.first);
    for (const auto& to : std::ranges::subrange(first, last)) {
      const auto tail = from.first | std::views::reverse;
      const auto common = std::ranges::mismatch(tail, to.first | std::views::reverse).in1 - tail.begin();
      pairs.emplace_back(common + (from.first == to.first), &from, &to);
    }
  }
  std::ranges::stable_sort(pairs, std::greater(), [](const auto& pair) { return std::get<0>(pair); });
  HashSet<File> paired;
  for (const auto& [common, from, to] : pairs) {
    if (paired.contains(from) || paired.contains(to)) continue;
    paired.insert({from, to});
    matchFile(from->second, to->second, matches);
  }
}

}  // namespace

std::vector<FrameId> matchFrames(const DeviceIndex& before, const DeviceIndex& after) {
  std::vector<FrameId> matches(before.stacks.frameCount(), kNoMatch);
  if (before.recording == after.recording) {
    std::iota(matches.begin(), matches.end(), FrameId());
    return matches;
  }
  const std::map<std::string, Namesakes> afterFiles = filesByName(after);
  for (const auto& [name, namesakes] : filesByName(before)) {
    stopIfCancelled();
    if (const auto found = afterFiles.find(name); found != afterFiles.end())
      matchNamesakes(namesakes, found->second, matches);
  }
  return matches;
}

}  // namespace tidemark
