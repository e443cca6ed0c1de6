#include "core/formats/text/log_reader.h"

#include <fmt/format.h>

#include <charconv>
#include <map>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/model/limits.h"

namespace tidemark {
namespace {

/// Far more than the fields take, even in colour and wrapped over several lines.
constexpr std::size_t kLongestMessage = 2048;

bool isDigit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool isLetter(char letter) {
  return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z';
}

std::string withoutColours(std::string_view text) {
  std::string plain;
  for (std::size_t escape = 0; (escape = text.find('\x1b')) != std::string_view::npos;) {
    plain += text.substr(0, escape);
    text = {std::find_if(text.begin() + escape, text.end(), isLetter), text.end()};
    text.remove_prefix(text.empty() ? 0 : 1);
  }
  return plain.append(text);
}

/// Empty unless it is a whole number that stands alone: "1.5GiB" must not pass for 1.
std::optional<std::int64_t> field(std::string_view message, std::string_view name) {
  const std::size_t at = message.find(name);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view text = message.substr(at + name.size());
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  const std::string_view rest(end, text.end());
  const bool goesOn =
      !rest.empty() &&
      (isLetter(rest[0]) || (rest.size() > 1 && isDigit(rest[1]) && contains(".,:-_", rest.substr(0, 1))));
  if (error != std::errc() || goesOn || value < 0 || value > limits::kTotalBytes) return std::nullopt;
  return value;
}

}  // namespace

std::optional<Trace> readLog(Input& input) {
  struct Peaks {
    Bytes allocated = 0;
    Bytes reserved = 0;
  };
  std::map<std::pair<int, std::int64_t>, Peaks> peaks;
  std::int64_t unreadable = 0;
  while (input.skipPast(kLogMarker)) {
    std::string_view text = input.peek(kLongestMessage).substr(0, kLongestMessage);
    text = text.substr(0, text.find(kLogMarker));
    const std::string message = withoutColours(text);
    if (!std::string_view(message)
             .substr(std::min(message.find_first_not_of(" \t"), message.size()))
             .starts_with("step="))
      continue;
    const auto step = field(message, "step=");
    const auto rank = contains(message, "global_rank=") ? field(message, "global_rank=") : 0;
    const auto allocated = field(message, "max_memory_allocated=");
    const auto reserved = field(message, "max_memory_reserved=");
    if (!step || !rank || !allocated || !reserved) {
      ++unreadable;
      continue;
    }
    limits::check(*rank, limits::kRanks, "ranks");
    limits::check(peaks.size(), limits::kObjects, "rows of statistics");
    // Two handlers print each line twice, and a restarted job repeats its steps.
    Peaks& known = peaks[{*rank, *step}];
    known = {std::max(known.allocated, *allocated), std::max(known.reserved, *reserved)};
  }
  if (peaks.empty() && unreadable > 0) {
    throw InputError(
        "its 'Memory usage' lines lack whole numbers of bytes for max_memory_reserved and "
        "max_memory_allocated");
  }
  if (peaks.empty()) return std::nullopt;

  Trace trace;
  trace.statistics.counters = {{"allocated_bytes.all.peak"}, {"reserved_bytes.all.peak"}};
  for (const auto& [key, peak] : peaks) {
    const auto [rank, nextStep] = key;
    // A line comes before its step, and gives the peaks since the line before.
    Statistics::Row& row = trace.statistics.rows.emplace_back(
        nextStep == 0 ? Statistics::Row{rank, "setup"} : Statistics::Row{rank, "step", {}, nextStep - 1});
    row.readings[Statistics::End].values = {peak.allocated, peak.reserved};
  }
  trace.notes.add(
      Loss::Detail,
      "A log has only the peaks of each step. The line with step=N comes before that step, so it is shown as "
      "step N-1. To see what fills the memory, open one of the trainer's snapshots.");
  if (unreadable > 0) {
    trace.notes.add(Loss::Events, fmt::format("Skipped {} cut short or mixed with other output.",
                                              countOf(unreadable, "'Memory usage' line")));
  }
  return trace;
}

}  // namespace tidemark
