#include "core/formats/pickle/statistics_reader.h"

#include "core/base/text.h"
#include "core/model/limits.h"

namespace tidemark {
namespace {

/// Takes a number off the end of "phase.0.3".
std::optional<std::int64_t> takeLastNumber(std::string_view& text) {
  const std::size_t dot = text.rfind('.');
  const auto number =
      dot == std::string_view::npos ? std::nullopt : wholeNumber<std::uint32_t>(text.substr(dot + 1));
  if (number) text = text.substr(0, dot);
  return number;
}

/// From "rank.phase.epoch.step", in which finetuning-scheduler has no epoch.
std::optional<Statistics::Row> rowNamed(std::string_view key) {
  const std::size_t dot = key.find('.');
  const auto rank = wholeNumber<std::uint32_t>(key.substr(0, dot));
  if (!rank || dot == std::string_view::npos) return std::nullopt;
  limits::check(*rank, limits::kRanks, "ranks");
  key.remove_prefix(dot + 1);
  const auto step = takeLastNumber(key);
  const auto epoch = takeLastNumber(key);
  return Statistics::Row{static_cast<int>(*rank), std::string(key), epoch, step};
}

std::string snapshotBeside(const std::filesystem::path& file, std::string_view key) {
  if (file.empty() || key.find_first_of(std::string_view("/\\\0", 3)) != std::string_view::npos) return {};
  for (const char* prefix : {"cuda_alloc_", "cuda_alloc_rank_"}) {
    for (const char* suffix : {".pickle", ".pickle.gz"}) {
      const std::filesystem::path path = file.parent_path() / std::string(prefix).append(key).append(suffix);
      if (std::error_code error; std::filesystem::is_regular_file(path, error)) return path;
    }
  }
  return {};
}

class CounterTable {
 public:
  CounterTable(const Document& document, Statistics& statistics)
      : document_(document), statistics_(statistics) {}

  void read(const Value& dict, Statistics::Reading& reading) {
    const std::span<const Value> pairs = document_.items(dict);
    // A pickle can name one long dict many times over.
    limits::check(itemsVisited_ += pairs.size() + statistics_.counters.size(), limits::kObjects,
                  "items in lists and dicts");
    for (std::size_t i = 0; i < pairs.size(); i += 2) {
      // A counter that is None was not measured.
      const std::int64_t value = pairs[i + 1].integer(INT64_MAX);
      if (value > limits::kTotalBytes || value < -limits::kTotalBytes) continue;
      const std::size_t counter = counterNamed(document_.text(pairs[i]));
      if (counter >= reading.values.size()) reading.values.resize(statistics_.counters.size());
      reading.values[counter] = value;
    }
  }

 private:
  std::size_t counterNamed(std::string_view name) {
    const auto [entry, added] = byName_.try_emplace(name, statistics_.counters.size());
    if (added) {
      limits::check(byName_.size(), limits::kCounters, "counters");
      const bool isBytes = startsWithAny(name, {"rss", "vms", "npp"}) || contains(name, "bytes");
      statistics_.counters.push_back({std::string(name), isBytes});
    }
    return entry->second;
  }

  const Document& document_;
  Statistics& statistics_;
  HashMap<std::string_view, std::size_t> byName_;
  std::size_t itemsVisited_ = 0;
};

}  // namespace

bool readStatistics(const Pickle& pickle, Input& input, const Document& document, Trace& trace) {
  if (!pickle.root.isDict()) return false;
  Statistics& statistics = trace.statistics;
  CounterTable counters(document, statistics);
  HashMap<std::string_view, std::size_t> rows;
  const std::span<const Value> pairs = document.items(pickle.root);
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    const std::string_view key = document.text(pairs[i]);
    if (!endsWithAny(key, {".start", ".end"}) || !pairs[i + 1].isDict()) continue;
    const std::string_view name = key.substr(0, key.rfind('.'));
    const std::optional<Statistics::Row> row = rowNamed(name);
    if (!row) continue;
    const auto [entry, added] = rows.try_emplace(name, statistics.rows.size());
    if (added) statistics.rows.push_back(*row);
    Statistics::Reading& reading =
        statistics.rows[entry->second].readings[key.ends_with(".end") ? Statistics::End : Statistics::Start];
    counters.read(pairs[i + 1], reading);
    reading.snapshot = snapshotBeside(input.path(), key);
  }
  if (statistics.counters.empty()) {
    statistics = {};
    return false;
  }
  input.verifyChecksum();
  std::ranges::stable_sort(statistics.rows, {}, &Statistics::Row::rank);
  if (pickle.cutShort) trace.notes.add(Loss::Events, cutShortNote(input));
  trace.notes.add(
      Loss::Detail,
      "This file has only counters from the start and the end of each step. To see what fills the memory, "
      "turn on the profiler's cuda_allocator_history and open a snapshot that it saves.");
  return true;
}

}  // namespace tidemark
