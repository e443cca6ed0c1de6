#include "core/compare/overview.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "core/base/text.h"

namespace tidemark {
namespace {

using Group = std::vector<std::size_t>;
using Finding = Overview::Finding;
/// Peers within this share of their median count as alike.
constexpr double kAlike = 0.05;

/// A snapshot without history tells only what it holds.
Bytes sizeOf(const Member& member) {
  return member.peak.value_or(member.final.value_or(0));
}

std::vector<Contrast::Site> grownSites(const Overview& overview, const Member::Amounts& before,
                                       const Member::Amounts& after) {
  const std::map<std::uint32_t, Amount> former(before.begin(), before.end());
  std::vector<Contrast::Site> sites;
  for (const auto& [id, amount] : after) {
    const Contrast::Site site{id, {former.contains(id) ? former.at(id) : Amount(), amount}};
    if (growthOf(site.amounts) > 0) sites.push_back(site);
  }
  std::ranges::sort(sites, {}, [&](const Contrast::Site& site) {
    return std::pair(-growthOf(site.amounts), std::string_view(overview.sites[site.id].location));
  });
  return sites;
}

/// Every member is in one, in the order in which they were written.
std::vector<Group> groupByWriter(const std::vector<Member>& members) {
  std::map<std::pair<std::string_view, DeviceKind>, Group> writers;
  for (std::size_t i = 0; i < members.size(); ++i)
    writers[{members[i].tags.writer, members[i].kind}].push_back(i);
  std::vector<Group> groups;
  for (Group& group : writers | std::views::values) {
    std::ranges::stable_sort(
        group, {}, [&](std::size_t i) { return std::pair(members[i].tags.epoch, members[i].tags.step); });
    groups.push_back(std::move(group));
  }
  return groups;
}

/// Files of one kind that different processes wrote at the same point of a run.
std::vector<Group> groupPeers(const std::vector<Member>& members, const std::vector<Group>& writers) {
  using Number = std::optional<std::int64_t>;
  std::map<std::tuple<std::string_view, DeviceKind, bool, Number, Number, std::size_t>, Group> rounds;
  std::set<std::int64_t> ranks;
  for (const Group& writer : writers) {
    for (std::size_t turn = 0; turn < writer.size(); ++turn) {
      const Member& member = members[writer[turn]];
      const FileTags& tags = member.tags;
      if (tags.rank) ranks.insert(*tags.rank);
      if (!member.peak && !member.final) continue;

      rounds[{tags.family, member.kind, member.peak.has_value(), tags.epoch, tags.step, tags.step ? 0 : turn}]
          .push_back(writer[turn]);
    }
  }
  // Names may hold a host's too. If no rank occurs twice, that does not keep them apart.
  if (ranks.size() == members.size()) {
    for (auto& [key, group] : std::exchange(rounds, {})) {
      auto anyFamily = key;
      std::get<0>(anyFamily) = {};
      std::ranges::copy(group, std::back_inserter(rounds[anyFamily]));
    }
  }
  std::vector<Group> groups;
  for (Group& group : rounds | std::views::values) {
    std::ranges::sort(group, {}, [&](std::size_t i) { return std::pair(sizeOf(members[i]), i); });
    if (group.size() > 1) groups.push_back(std::move(group));
  }
  return groups;
}

void findOutlier(Overview& overview, const std::vector<Group>& peers) {
  for (const Group& group : peers) {
    const Both<std::size_t> pair{group[(group.size() - 1) / 2], group.back()};
    const Member& typical = overview.members[pair.before];
    const Member& highest = overview.members[pair.after];
    const Bytes growth = sizeOf(highest) - sizeOf(typical);
    if (static_cast<double>(growth) <= kAlike * static_cast<double>(sizeOf(typical))) continue;
    if (overview.outlier && overview.outlier->growth >= growth) continue;
    overview.outlier = {pair, growth, grownSites(overview, typical.atPeak, highest.atPeak)};
  }
}

void findSeries(Overview& overview, const std::vector<Group>& writers) {
  for (const Group& files : writers) {
    const Member& first = overview.members[files.front()];
    const Member& last = overview.members[files.back()];
    const bool ordered = first.tags.step || first.tags.epoch || first.tags.timed;
    if (files.size() < 2 || !ordered || !first.final || !last.final) continue;
    Series series{{{files.front(), files.back()},
                   *last.final - *first.final,
                   grownSites(overview, first.atEnd, last.atEnd)},
                  files};
    if (first.tags.epoch == last.tags.epoch && first.tags.step && last.tags.step > first.tags.step)
      series.growthPerStep = series.growth / (*last.tags.step - *first.tags.step);
    overview.series.push_back(std::move(series));
  }
  std::ranges::stable_sort(overview.series, std::greater(), &Series::growth);
}

/// "Rank 2" if that is enough to find it, else its file's name.
std::string titleOf(const Overview& overview, std::size_t index) {
  const Member& member = overview.members[index];
  const auto sameRank = [&](const Member& other) { return other.tags.rank == member.tags.rank; };
  if (!member.tags.rank) return member.name;
  const std::string rank = fmt::format("Rank {}", *member.tags.rank);
  return std::ranges::count_if(overview.members, sameRank) == 1 ? rank
                                                                : fmt::format("{} ({})", rank, member.name);
}

std::string listGrowth(const Overview& overview, const Contrast& contrast) {
  std::vector<std::string> parts;
  for (const Contrast::Site& site : contrast.sites | std::views::take(3)) {
    parts.push_back(fmt::format("{} {} ({})", overview.sites[site.id].label,
                                formatChange(growthOf(site.amounts)), describeChange(site.amounts)));
  }
  return parts.empty() ? "" : fmt::format("By line: {}.", fmt::join(parts, ", "));
}

void addOomFinding(Overview& overview) {
  Group failed;
  for (std::size_t i = 0; i < overview.members.size(); ++i) {
    if (overview.members[i].oom) failed.push_back(i);
  }
  if (failed.empty()) return;
  const bool timed =
      std::ranges::all_of(failed, [&](std::size_t i) { return overview.members[i].oom->time.has_value(); });
  const auto when = [&](std::size_t i) {
    const Member& member = overview.members[i];
    if (timed) return member.oom->time;
    // A trace that starts mid-run counts its steps from there, so only the name's step is the run's.
    return member.tags.step;
  };
  std::ranges::stable_sort(failed, {}, when);
  const std::size_t first = failed.front();
  std::string headline = titleOf(overview, first) + " ran out of memory.";
  if (failed.size() > 1 && (!when(first) || when(first) == when(failed[1]))) {
    headline =
        fmt::format("{} files show that memory ran out, and do not tell which came first.", failed.size());
  } else {
    overview.firstOom = first;
    if (failed.size() > 1) {
      headline =
          fmt::format("{} ran out of memory first, of {} that did.", titleOf(overview, first), failed.size());
    }
  }
  overview.findings.push_back({headline, overview.members[first].oom->headline, first, true});
}

Finding describeOutlier(const Overview& overview, const Contrast& outlier) {
  const Member& member = overview.members[outlier.members.after];
  return {fmt::format("{} is the outlier: it {} {}, which is {} above the median of its peers.",
                      titleOf(overview, outlier.members.after), member.peak ? "peaks at" : "holds",
                      formatBytes(sizeOf(member)), formatBytes(outlier.growth)),
          listGrowth(overview, outlier), outlier.members.after};
}

Finding describeSeries(const Overview& overview, const Series& series) {
  const std::string span = fmt::format("from {} to {}", overview.members[series.members.before].name,
                                       overview.members[series.members.after].name);
  if (series.growth <= 0) return {fmt::format("Memory does not grow {}.", span), "", series.members.after};
  const std::string rate =
      series.growthPerStep ? fmt::format(": {} a step", formatBytes(*series.growthPerStep)) : "";
  return {fmt::format("Memory grows by {} {}{}.", formatBytes(series.growth), span, rate),
          listGrowth(overview, series), series.members.after};
}

Finding describeHighest(const Overview& overview, bool hasPeers) {
  const auto interest = [](const Member& member) {
    return std::tuple(member.has.allocations, member.kind == DeviceKind::Accelerator, sizeOf(member));
  };
  const std::size_t index =
      std::ranges::max_element(overview.members, {}, interest) - overview.members.begin();
  const Member& member = overview.members[index];
  const bool highest = std::ranges::all_of(
      overview.members, [&](const Member& other) { return sizeOf(other) <= sizeOf(member); });
  if (!member.peak && !member.final) return {"No file tells how much memory was in use.", "", index};
  return {fmt::format("{} {}{}: {}.", titleOf(overview, index),
                      member.peak ? "has the highest peak" : "holds the most", highest ? "" : " of its kind",
                      formatBytes(sizeOf(member))),
          hasPeers ? fmt::format("None is more than {:g}% above the median of its peers.", 100 * kAlike) : "",
          index};
}

}  // namespace

std::optional<std::size_t> Overview::baselineOf(std::size_t member) const {
  if (outlier && outlier->members.after == member) return outlier->members.before;
  for (const Series& each : series) {
    if (member != each.files.front() && std::ranges::count(each.files, member) > 0) return each.files.front();
  }
  return members.size() == 2 ? std::optional(1 - member) : std::nullopt;
}

std::string Overview::remarksOn(std::size_t member) const {
  const Member& shown = members[member];
  std::vector<std::string> remarks;
  if (shown.oom) remarks.emplace_back("out of memory");
  if (outlier && outlier->members.after == member) remarks.emplace_back("outlier");
  if (shown.leaked > 0) remarks.push_back(fmt::format("leaks {} a step", formatBytes(*shown.leaked)));
  if (shown.incomplete) remarks.emplace_back("incomplete");
  if (!shown.has.allocations) remarks.emplace_back("counters only");
  if (shown.kind != DeviceKind::Accelerator) remarks.push_back(shown.device);
  return fmt::format("{}", fmt::join(remarks, ", "));
}

std::vector<std::string> Overview::describeSkipped() const {
  std::map<std::string_view, std::vector<std::string_view>> namesByReason;
  for (const Skipped& file : skipped) namesByReason[file.reason].push_back(file.name);
  std::vector<std::string> lines;
  lines.reserve(namesByReason.size());
  for (const auto& [reason, names] : namesByReason)
    lines.push_back(
        fmt::format("{}: {}{}.", fmt::join(names, ", "), names.size() > 1 ? "for each, " : "", reason));
  return lines;
}

Overview overviewOf(Collection collection) {
  Overview overview{std::move(collection)};
  const std::vector<Group> writers = groupByWriter(overview.members);
  const std::vector<Group> peers = groupPeers(overview.members, writers);
  findOutlier(overview, peers);
  findSeries(overview, writers);
  addOomFinding(overview);
  if (overview.outlier) overview.findings.push_back(describeOutlier(overview, *overview.outlier));
  if (!overview.series.empty())
    overview.findings.push_back(describeSeries(overview, overview.series.front()));
  if (!overview.outlier) overview.findings.push_back(describeHighest(overview, !peers.empty()));
  return overview;
}

}  // namespace tidemark
