#include "core/output/html/merged_stacks.h"

#include <boost/container_hash/hash.hpp>

#include <ranges>

namespace tidemark {
namespace {

constexpr std::size_t kMostStacks = 2000;
constexpr std::size_t kMostMerged = 50;
constexpr std::size_t kMostNamesInSome = 200;

/// Counts the stacks that each file, or each function, is in.
class NameTally {
 public:
  void add(StringId name, FrameId frame, StackId stack) {
    Entry& entry = entries_.try_emplace(name, Entry{frame}).first->second;
    entry.stacks += std::exchange(entry.latest, stack) != stack;
  }

  /// Each name is given as a frame that has it. "inSome" is null if there are too many.
  Json data(std::size_t stackCount, Names& names) const {
    std::vector<FrameId> inAll;
    std::vector<FrameId> inSome;
    for (const Entry& entry : entries_ | std::views::values)
      (entry.stacks == stackCount ? inAll : inSome).push_back(entry.example);
    const auto numbered = [&](std::vector<FrameId>& frames) {
      std::ranges::sort(frames);
      Json list = Json::array();
      for (const FrameId frame : frames) list.push_back(names.frame(frame));
      return list;
    };
    return {{"inAll", numbered(inAll)},
            {"inSome", inSome.size() <= kMostNamesInSome ? numbered(inSome) : Json()}};
  }

 private:
  struct Entry {
    FrameId example{};
    StackId latest = kEmptyStack;
    std::size_t stacks = 0;
  };

  HashMap<StringId, Entry> entries_;
};

Json describeMerged(const StackTable& table, std::span<const StackId> stacks, Names& names) {
  NameTally files;
  NameTally functions;
  for (const StackId stack : stacks) {
    for (StackId at = stack; at != kEmptyStack; at = table.caller(at)) {
      const FrameId frame = table.innermost(at);
      files.add(table.frame(frame).file, frame, stack);
      functions.add(table.frame(frame).function, frame, stack);
    }
  }
  return {{"files", files.data(stacks.size(), names)}, {"functions", functions.data(stacks.size(), names)}};
}

/// Stacks that differ only in line numbers go together, since most filters cannot tell them apart. The last
/// set takes all that is left.
std::vector<std::vector<StackId>> setsToMerge(const StackTable& table, std::span<const StackId> stacks) {
  if (stacks.empty()) return {};
  const std::vector<std::size_t> outlines =
      table.derive<std::size_t>(0, [&](std::size_t hash, StackId stack) {
        const Frame& frame = table.frame(table.innermost(stack));
        boost::hash_combine(hash, pairKey(frame.file, frame.function));
        return hash;
      });
  std::vector<std::vector<StackId>> sets;
  HashMap<std::size_t, std::size_t> places;
  for (const StackId stack : stacks) {
    if (places.size() + 1 < kMostMerged) places.try_emplace(outlines[stack], places.size());
    const auto found = places.find(outlines[stack]);
    const std::size_t place = found == places.end() ? places.size() : found->second;
    if (place == sets.size()) sets.emplace_back();
    sets[place].push_back(stack);
  }
  return sets;
}

}  // namespace

std::vector<int> numberStacks(const Source& source, std::span<const BlockId> blocks, Names& names) {
  std::vector<double> bytes(source.stacks.stackCount());
  for (const BlockId id : blocks) {
    const Block& block = source.device.blocks[id];
    bytes[block.stack] += static_cast<double>(std::max<Bytes>(block.requested, 1));
  }
  std::vector<StackId> largest;
  for (StackId stack{1}; stack < bytes.size(); ++stack) {
    if (bytes[stack] > 0) largest.push_back(stack);
  }
  std::ranges::stable_sort(largest, std::greater(), [&](StackId stack) { return bytes[stack]; });

  std::vector<int> numbers(bytes.size());
  const std::size_t kept = std::min(largest.size(), kMostStacks);
  for (const StackId stack : std::span(largest).first(kept)) numbers[stack] = names.stack(stack);
  for (const std::vector<StackId>& set : setsToMerge(source.stacks, std::span(largest).subspan(kept))) {
    const int number = names.mergedStack(describeMerged(source.stacks, set, names));
    for (const StackId stack : set) numbers[stack] = number;
  }
  return numbers;
}

}  // namespace tidemark
