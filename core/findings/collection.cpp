#include "core/findings/collection.h"

#include <fmt/format.h>

#include <deque>
#include <future>
#include <ranges>

#include "core/analysis/stacks/short_paths.h"
#include "core/analysis/timeline/axis.h"
#include "core/base/cancellation.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/findings/findings.h"

namespace tidemark {
namespace {

namespace fs = std::filesystem;
constexpr std::size_t kMostFiles = 100'000;
/// Each holds a whole recording while it works.
constexpr unsigned kMostReaders = 4;

struct File {
  fs::path path;
  std::string name;
  std::vector<Member> members;
  std::string problem;
};

void listFolder(const fs::path& folder, std::vector<File>& files) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (entry->path().filename().string().starts_with('.')) continue;
    if (std::error_code dangling; entry->is_regular_file(dangling)) {
      files.push_back({entry->path()});
    } else if (fs::is_directory(entry->symlink_status(dangling))) {
      listFolder(entry->path(), files);
    } else {
      files.push_back({.path = entry->path(), .problem = "it is not a regular file"});
    }
    if (files.size() > kMostFiles)
      throw InputError(
          fmt::format("There are more than {}; open a folder with fewer.", countOf(kMostFiles, "file")));
  }
  if (error) files.push_back({.path = folder, .problem = error.message()});
}

std::vector<File> listFiles(const std::vector<fs::path>& paths) {
  std::vector<File> files;
  fs::path root;
  for (const fs::path& path : paths) {
    std::error_code missing;
    const std::vector<fs::path> within = recordingsWithin(path);
    const bool isFolder = !within.empty() || fs::is_directory(path, missing);
    const fs::path whole = fs::absolute(path).lexically_normal();
    if (root.empty()) root = isFolder ? whole : whole.parent_path();
    while (*whole.lexically_relative(root).begin() == "..") root = root.parent_path();
    if (!within.empty()) {
      for (const fs::path& each : within) files.push_back({each});
    } else if (isFolder) {
      listFolder(path, files);
    } else {
      files.push_back({path});
    }
  }
  for (File& file : files)
    file.name = fs::absolute(file.path).lexically_normal().lexically_relative(root).generic_string();
  std::ranges::sort(files, naturallyBefore, &File::name);
  files.erase(std::ranges::unique(files, {}, &File::name).begin(), files.end());
  return files;
}

/// Ranks may run one program from different folders, so sites are told apart by their short paths.
class SiteTable {
 public:
  Member::Amounts amountsAt(const View& view, Moment moment, const std::vector<std::string>& paths) {
    const Source& source = view.source;
    const std::vector<SiteTotal> totals = totalsBySite(source, view.liveAt(moment));
    Member::Amounts amounts;
    amounts.reserve(totals.size());
    const std::scoped_lock lock(mutex_);
    for (const SiteTotal& total : totals) {
      const std::string function(source.stacks.function(total.site));
      const auto [id, added] =
          ids_.try_emplace({paths[total.site], source.stacks.frame(total.site).line, function}, sites.size());
      if (added)
        sites.push_back({source.sites.location(total.site), function, source.sites.label(total.site)});
      amounts.emplace_back(id->second, Amount{total.bytes, total.count});
    }
    return amounts;
  }

  std::vector<SharedSite> sites;

 private:
  std::mutex mutex_;
  HashMap<std::tuple<std::string, int, std::string>, std::uint32_t> ids_;
};

/// Of the first model alone, since one rank may have another besides, as for an average of the weights.
std::size_t hashOfLayers(const Recording& recording) {
  std::vector<std::uint8_t> inFirst(recording.modules.size());
  std::size_t hash = 0;
  for (ModuleId id(1); id < inFirst.size(); ++id) {
    const Module& module = recording.modules[id];
    inFirst[id] = module.parent == kNoModule ? module.name == kEmptyString : inFirst[module.parent];
    if (inFirst[id])
      boost::hash_combine(
          hash, std::pair(recording.stacks.text(module.name), recording.stacks.text(module.className)));
  }
  return hash;
}

void addLevels(const Source& source, Member& member) {
  constexpr int kParts = 400;
  const Device& device = source.device;
  if (!device.has.clock) return;
  member.duration = device.timeAt(device.lastMoment());
  if (device.has.sharedClock) member.startedAt = device.events.front().time;
  const Axis axis(device, true);
  for (const Range part : axis.columns(0, axis.length(), kParts))
    member.levels.push_back(source.levels.peak(part).level.active);
}

void addLeaks(const Summary& summary, Member& member) {
  const Source& source = summary.source();
  if (source.growth().conclusive && !source.recording->lacks(Loss::Device)) member.leaked = 0;
  const auto add = [&](Bytes bytesPerStep) {
    if (bytesPerStep > 0) member.leaked = member.leaked.value_or(0) + bytesPerStep;
  };
  Bytes fastest = 0;
  const auto addTrends = [&](const Source& there, const std::vector<const Trend*>& trends) {
    for (const Trend* trend : trends) {
      add(trend->bytesPerStep);
      if (trend->bytesPerStep <= std::exchange(fastest, std::max(fastest, trend->bytesPerStep))) continue;
      member.leakSite = there.sites.label(trend->site);
      member.leakHolder = pathOf(*there.recording, trend->holder.holder);
    }
  };
  addTrends(source, trendsThatMatter(*summary.view));
  for (const ProcessGrowth::OtherDevice& other : summary.process.devices)
    addTrends(other.view->source, other.trends);
  for (const Pool& pool : summary.process.pools) add(pool.bytesPerStep);
}

Member summarizeMember(const File& file, const std::shared_ptr<const View>& view, SiteTable& table) {
  const Source& source = view->source;
  const Device& device = source.device;
  Member member{file.path,
                file.name,
                tagsOf(file.name),
                device.name(),
                device.kind,
                device.has,
                source.recording->lacks(Loss::Events)};
  for (const CounterRow& row : counterRows(source)) {
    if (row.name == "reserved") {
      member.peakReserved = row.peak;
    } else if (row.peak || row.final) {
      member.peak = row.peak;
      member.final = row.final;
    }
  }
  if (!device.has.allocations) {
    member.tags.rank = device.index;
    member.tags.writer += member.device;
    return member;
  }
  const std::vector<std::string> paths = shortPaths(source);
  member.atPeak = table.amountsAt(*view, source.levels.peak().moment, paths);
  member.atEnd = table.amountsAt(*view, device.lastMoment(), paths);
  const Summary summary = summarize(view);
  addLevels(source, member);
  addLeaks(summary, member);
  // Ctrl+C is no failure.
  if (const auto& failure = source.recording->process.failure;
      failure && failure->exception != "KeyboardInterrupt")
    member.failure = failure;
  member.layers = hashOfLayers(*source.recording);
  // The file may have been renamed.
  if (const auto rank = source.recording->process.rank; rank && source.recording->process.worldSize != 1)
    member.tags.rank = rank;
  if (!summary.ooms.empty()) {
    const OomVerdict& first = summary.ooms.front();
    member.oom = {{}, failedRequestOf(source, first)};
    if (device.has.clock && device.has.sharedClock)
      member.oom->time = device.events[first.oom.moment - 1].time;
  }
  return member;
}

void readFile(File& file, const Query& query, const Gate* gate, const MemberOpener& open, SiteTable& table,
              Progress& progress) {
  if (!file.problem.empty()) return;
  const CancellationScope scope(&progress);
  try {
    const std::shared_ptr<const Recording> recording = open(file.path, progress);
    const auto view = chosenView(recording, query);
    for (const auto& each :
         view->source.device.has.allocations ? std::vector{view} : chosenViews(recording, query))
      file.members.push_back(summarizeMember(file, each, table));
    if (gate) file.members.front().verdicts = applyGate(*gate, recording, query);
  } catch (const RecordingError& error) {
    // The list names the file already, and a report must not give away where it is.
    file.problem = error.cause.what();
  }
}

void readInParallel(std::vector<File>& files, const Query& query, const Gate* gate, const MemberOpener& open,
                    SiteTable& table, Progress& progress) {
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> done = 0;
  std::deque<Progress> parts(std::clamp(std::thread::hardware_concurrency(), 1U, kMostReaders));
  std::vector<std::future<void>> readers;
  readers.reserve(parts.size());
  for (Progress& part : parts) {
    readers.push_back(std::async(std::launch::async, [&] {
      for (std::size_t i = next++; i < files.size() && !part.cancelled(); i = next++, ++done)
        readFile(files[i], query, gate, open, table, part);
    }));
  }
  try {
    for (std::future<void>& reader : readers) {
      while (reader.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready)
        progress.report(static_cast<double>(done) / static_cast<double>(files.size() + 1));
      reader.get();
    }
  } catch (...) {
    for (Progress& part : parts) part.cancel();
    throw;
  }
}

}  // namespace

Collection readCollection(const std::vector<fs::path>& paths, const Query& query, Progress& progress,
                          const Gate* gate, const MemberOpener& open) {
  std::vector<File> files = listFiles(paths);
  SiteTable table;
  readInParallel(files, query, gate, open, table, progress);
  Collection collection{.sites = std::move(table.sites)};
  for (File& file : files) {
    std::ranges::move(file.members, std::back_inserter(collection.members));
    if (!file.problem.empty()) collection.skipped.push_back({file.name, file.problem});
  }
  if (files.empty()) throw InputError(fmt::format("{} holds no files.", paths.front().string()));
  if (collection.members.empty()) {
    std::string message = "No file is a recording that can be read.";
    for (const Skipped& file : collection.skipped | std::views::take(3))
      message += fmt::format(" {}: {}.", file.name, file.reason);
    throw InputError(message);
  }
  return collection;
}

std::vector<Verdict> verdictsOf(const Collection& collection, const Gate& gate) {
  std::vector<Verdict> verdicts;
  for (const Member& member : collection.members) {
    for (Verdict verdict : member.verdicts) {
      verdict.file = member.name;
      verdict.rank = member.tags.rank;
      verdicts.push_back(std::move(verdict));
    }
  }
  for (const Skipped& file : collection.skipped) {
    // Reports that were written during the run have a rank in their names too.
    const std::optional<std::int64_t> rank = tagsOf(file.name).rank;
    if (file.name.ends_with(".html") || (!rank && !file.name.ends_with(".tidemark"))) continue;
    const auto rule = gate.maxPeak    ? Verdict::Rule::MaxPeak
                      : gate.baseline ? Verdict::Rule::Baseline
                                      : Verdict::Rule::NoLeaks;
    verdicts.push_back({.rule = rule, .doubt = Verdict::Doubt::Unreadable, .file = file.name, .rank = rank});
  }
  return verdicts;
}

}  // namespace tidemark
