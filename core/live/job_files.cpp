#include "core/live/job_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/wire/chunks.h"

namespace tidemark::live {
namespace {

namespace fs = std::filesystem;

/// Hidden, so that the overview of a folder leaves it out.
fs::path asideOf(const fs::path& path) {
  const fs::path file = behindLinks(path);
  return file.parent_path() / ("." + file.filename().string() + ".old");
}

bool isFinishedRecording(const fs::path& path) {
  std::error_code missing;
  std::string start(fileHeader().size(), '\0');
  return fs::is_regular_file(path, missing) && std::ifstream(path).read(start.data(), std::ssize(start)) &&
         isTidemarkFile(start) && !isBeingRecorded(path);
}

std::string pidName(pid_t process) {
  return fmt::format("pid{}", process);
}

bool hasPeers(const std::optional<Rank>& rank) {
  return rank && rank->mayHavePeers();
}

}  // namespace

JobFiles::JobFiles(const RecordingOptions& options, std::optional<Rank> ownRank) : options_(options) {
  setAsideOldFiles(ownRank);
}

fs::path JobFiles::pathFor(const std::string& who) const {
  fs::path path = options_.output;
  return path.replace_extension(who + (path.has_extension() ? path.extension().string() : ".tidemark"));
}

void JobFiles::setAsideOldFiles(std::optional<Rank> ownRank) {
  std::vector<fs::path> names{options_.output};
  const std::string prefix = options_.output.stem().string() + ".rank";
  std::error_code error;
  for (fs::directory_iterator entry(fs::absolute(options_.output).parent_path(), error), end; entry != end;
       entry.increment(error)) {
    const std::string stem = entry->path().stem().string();
    const auto rank = stem.starts_with(prefix) ? wholeNumber<int>(stem.substr(prefix.size())) : std::nullopt;
    // The files of other ranks may be of this job, from their own `tidemark run`.
    const bool ours = rank && (options_.ranks.empty() || options_.ranks.contains(*rank)) &&
                      (!hasPeers(ownRank) || std::cmp_equal(ownRank->rank, *rank));
    if (ours) names.push_back(pathFor(fmt::format("rank{}", *rank)));
  }
  for (const fs::path& path : names) {
    if (!isFinishedRecording(path)) continue;
    fs::rename(behindLinks(path), asideOf(path), error);
    if (!error) setAside_.push_back(path);
  }
}

bool JobFiles::isFree(const fs::path& path) const try {
  checkRecordingOutput(path);
  return true;
} catch (const InputError& error) {
  options_.tell(error.what() + std::string(" The recording gets another name."));
  return false;
}

Target JobFiles::targetOf(pid_t process, std::optional<Rank> rank) {
  const std::scoped_lock lock(mutex_);
  // One that has ended without a step only prepared something.
  for (Entry& entry : ended_) {
    if (entry.process == plainHolder_ && !entry.outcome.ranSteps) takePlainNameFrom(entry);
  }
  // Nodes share a folder but know nothing of each other, so a rank among several never takes the plain name.
  if (!hasPeers(rank) && (plainHolder_ == process || (plainHolder_ == 0 && isFree(options_.output)))) {
    plainHolder_ = process;
    return {options_.output, fmt::format("rank{}", rank.value_or(Rank()).rank)};
  }
  std::string who = pidName(process);
  if (hasPeers(rank)) {
    const std::string rankName = fmt::format("rank{}", rank->rank);
    const auto [holder, added] = rankHolders_.try_emplace(rank->rank, process);
    if (added && !isFree(pathFor(rankName))) holder->second = 0;
    who = holder->second == process ? rankName : rankName + "." + who;
  }
  return {pathFor(who), who};
}

void JobFiles::ended(pid_t process, const std::optional<Outcome>& outcome) {
  const std::scoped_lock lock(mutex_);
  if (outcome) {
    ended_.push_back({process, *outcome});
  } else {
    declined_.push_back(process);
  }
  if (plainHolder_ == process && (!outcome || outcome->path != options_.output)) plainHolder_ = 0;
  if (outcome && outcome->isDataLoaderWorker) {
    ended_.pop_back();
    std::erase_if(rankHolders_, [&](const auto& holder) { return holder.second == process; });
  }
}

void JobFiles::move(Entry& entry, const fs::path& path) const {
  if (std::error_code missing; !fs::is_regular_file(entry.outcome.path, missing)) return;
  try {
    moveFile(behindLinks(entry.outcome.path), {behindLinks(path), Output::Kind::Recording});
    entry.outcome.path = path;
  } catch (const InputError& error) {
    options_.tell(error.what());
  }
}

void JobFiles::takePlainNameFrom(Entry& entry) {
  move(entry, pathFor(pidName(entry.process)));
  if (entry.outcome.path != options_.output) plainHolder_ = 0;
}

/// Null if the job has ranks, or if more than one process could be meant.
JobFiles::Entry* JobFiles::findTrainer(pid_t command) {
  if (ended_.empty() ||
      std::ranges::any_of(ended_, [](const Entry& entry) { return hasPeers(entry.outcome.rank); }))
    return nullptr;
  Entry& busiest =
      *std::ranges::max_element(ended_, {}, [](const Entry& entry) { return entry.outcome.events; });
  const auto othersRanSteps = std::ranges::any_of(ended_, [&](const Entry& entry) {
    return &entry != &busiest && entry.outcome.ranSteps && entry.outcome.events > 0;
  });
  const bool standsOut = ended_.size() == 1 || busiest.outcome.ranSteps || busiest.process == command;
  return standsOut && !othersRanSteps ? &busiest : nullptr;
}

void JobFiles::settle(pid_t command) {
  const std::scoped_lock lock(mutex_);
  Entry* trainer = findTrainer(command);
  for (Entry& entry : ended_) {
    if (&entry != trainer && entry.outcome.path == options_.output) takePlainNameFrom(entry);
  }
  if (trainer && plainHolder_ == 0 && trainer->outcome.wroteAll) move(*trainer, options_.output);
  std::error_code ignored;
  for (Entry& entry : ended_) {
    // A compiler's helper loads PyTorch and allocates nothing. Its RSS is in the trainer's recording.
    if (trainer && &entry != trainer && entry.outcome.wroteAll && entry.outcome.events == 0)
      entry.outcome.wroteAll = !fs::remove(entry.outcome.path, ignored);
    if (!entry.outcome.wroteAll) continue;
    options_.tell(entry.outcome.describe());
    if (std::erase(setAside_, entry.outcome.path) > 0) fs::remove(asideOf(entry.outcome.path), ignored);
  }
  tellWhatIsMissing();
  tellOfOldFiles();
}

void JobFiles::tellWhatIsMissing() const {
  const auto count = [&](auto holds) {
    return std::ranges::count_if(ended_, [&](const Entry& entry) { return holds(entry.outcome); });
  };
  for (const pid_t process : declined_)
    options_.tell(fmt::format(
        "Process {} was not recorded: it ended, or gave up waiting, before it was reached.", process));
  if (ended_.empty() && declined_.empty()) {
    options_.tell("Nothing was recorded: the command allocated no tensor, or links LibTorch statically.");
  } else if (!options_.ranks.empty() &&
             count([](const Outcome& outcome) { return !outcome.path.empty(); }) == 0) {
    options_.tell(
        fmt::format("Nothing was recorded: no process here had rank {}.", fmt::join(options_.ranks, " or ")));
  } else if (count([](const Outcome& outcome) { return outcome.wroteAll; }) > 1 &&
             count([&](const Outcome& outcome) {
               return hasPeers(outcome.rank) || outcome.path == options_.output;
             }) == 0) {
    options_.tell(fmt::format("More than one process could be the trainer, so none has the name {}.",
                              options_.output.string()));
  }
}

void JobFiles::tellOfOldFiles() const {
  for (const fs::path& path : setAside_)
    options_.tell(
        fmt::format("{} was of an earlier run, and is now {}.", path.string(), asideOf(path).string()));
}

}  // namespace tidemark::live
