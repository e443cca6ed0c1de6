#include "core/live/process/processes.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <ranges>
#include <set>
#include <sstream>

#include "core/base/text.h"
#include "core/channel/channel.h"
#include "core/channel/rank_variables.h"

namespace tidemark::live {
namespace {

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

/// What a command line runs: its program or, if that is Python, its script or module.
std::string programOf(const std::vector<std::string>& words) {
  if (words.empty()) return {};
  if (!baseName(words[0]).starts_with("python")) return std::string(baseName(words[0]));
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (!word.starts_with('-')) return std::string(baseName(word));
    // Of Python's options these take a value, in the same word or the next.
    const std::size_t option = word.starts_with("--") ? std::string::npos : word.find_first_of("cmWX");
    if (option == std::string::npos) continue;
    std::string value = option + 1 < word.size() ? word.substr(option + 1)
                        : ++i < words.size()     ? words[i]
                                                 : "";
    if (word[option] == 'c') return {};
    if (word[option] == 'm') return value;
  }
  return {};
}

std::vector<int> numberedEntries(const std::string& folder) {
  std::vector<int> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (const auto number = wholeNumber<int>(entry->path().filename().string())) numbers.push_back(*number);
  }
  return numbers;
}

bool mayTrain(LocalProcess process) {
  return process.isOwn() && process.usesTorch() && !process.isLauncher() &&
         !process.read("comm").starts_with(kDataLoaderWorker);
}

}  // namespace

std::string LocalProcess::path(std::string_view name) const {
  return fmt::format("/proc/{}/{}", pid, name);
}

std::string LocalProcess::read(std::string_view name) const {
  std::ostringstream text;
  text << std::ifstream(path(name)).rdbuf();
  return text.str();
}

std::vector<std::string> LocalProcess::arguments() const {
  return split(read("cmdline"), '\0');
}

std::optional<std::string> LocalProcess::variable(std::string_view name) const {
  for (const std::string& entry : split(read("environ"), '\0')) {
    if (entry.starts_with(std::string(name) + "=")) return entry.substr(name.size() + 1);
  }
  return std::nullopt;
}

std::vector<Mapping> LocalProcess::mappings() const {
  std::vector<Mapping> all;
  for (const std::string& line : split(read("maps"), '\n')) {
    Mapping& mapping = all.emplace_back();
    std::istringstream fields(line);
    char dash = 0;
    std::string permissions;
    std::string skipped;
    fields >> std::hex >> mapping.first >> dash >> mapping.end >> permissions >> mapping.offset >> skipped >>
        skipped >> std::ws;
    std::getline(fields, mapping.path);
    mapping.executable = contains(permissions, "x");
    mapping.writable = contains(permissions, "w");
  }
  return all;
}

std::vector<LocalProcess> LocalProcess::descendants() const {
  std::vector<LocalProcess> found{*this};
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (const int thread : numberedEntries(found[i].path("task"))) {
      for (const std::string& child : split(found[i].read(fmt::format("task/{}/children", thread)), ' ')) {
        if (const auto number = wholeNumber<int>(child)) found.push_back({*number});
      }
    }
  }
  return {found.begin() + 1, found.end()};
}

Bytes LocalProcess::rss() const {
  const Descriptor statm(open(path("statm").c_str(), O_RDONLY | O_CLOEXEC));
  return static_cast<Bytes>(readFootprint(statm).value_or(Footprint()).rss);
}

Bytes LocalProcess::privateBytes() const {
  constexpr std::string_view kKey = "Private_Dirty:";
  const std::string text = read("smaps_rollup");
  const std::size_t at = text.find(kKey);
  return at == std::string::npos ? 0 : kKiB * std::strtoll(text.c_str() + at + kKey.size(), nullptr, 10);
}

bool LocalProcess::isOwn() const {
  struct stat status{};
  return stat(path("").c_str(), &status) == 0 && status.st_uid == geteuid();
}

bool LocalProcess::usesTorch() const {
  return contains(read("maps"), "/libc10");
}

bool LocalProcess::isLauncher() const {
  if (variable("LOCAL_RANK")) return false;
  return isOneOf(programOf(arguments()),
                 {"torchrun", "torch.distributed.run", "torch.distributed.launch", "accelerate",
                  "accelerate.commands.launch", "deepspeed", "deepspeed.launcher.launch"});
}

std::optional<Rank> LocalProcess::rank() const {
  return rankInEnvironment([this](const char* name) { return variable(name).value_or(""); });
}

std::vector<LocalProcess> ranksOf(LocalProcess launcher) {
  std::vector<LocalProcess> ranks;
  std::set<pid_t> helpers;
  // Parents come first. A rank's own children, such as a compiler's, load PyTorch too.
  for (const LocalProcess process : launcher.descendants()) {
    if (helpers.contains(process.pid) || !mayTrain(process)) continue;
    ranks.push_back(process);
    helpers.insert_range(process.descendants() | std::views::transform(&LocalProcess::pid));
  }
  return ranks;
}

void allowManyDescriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::vector<LocalProcess> findTrainers() {
  std::vector<std::pair<Bytes, pid_t>> found;
  for (const int pid : numberedEntries("/proc")) {
    const LocalProcess process{pid};
    if (mayTrain(process)) found.emplace_back(process.rss(), pid);
  }
  std::ranges::sort(found, std::greater());
  std::vector<LocalProcess> trainers;
  trainers.reserve(found.size());
  for (const auto& [rss, pid] : found) trainers.push_back({pid});
  return trainers;
}

}  // namespace tidemark::live
