#include "core/findings/overview.h"

#include <map>
#include <ranges>
#include <set>
#include <utility>

namespace tidemark {
namespace {

using Group = std::vector<std::size_t>;
using Kind = Overview::Finding::Kind;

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

/// Files of one kind that different processes with the same layers wrote at the same point of a run.
std::vector<Group> groupPeers(const std::vector<Member>& members, const std::vector<Group>& writers) {
  using Number = std::optional<std::int64_t>;
  std::map<std::tuple<std::string_view, DeviceKind, bool, Number, Number, std::size_t, std::size_t>, Group>
      rounds;
  std::set<std::int64_t> ranks;
  for (const Group& writer : writers) {
    for (std::size_t turn = 0; turn < writer.size(); ++turn) {
      const Member& member = members[writer[turn]];
      const FileTags& tags = member.tags;
      if (tags.rank) ranks.insert(*tags.rank);
      if (!member.peak && !member.final) continue;

      rounds[{tags.family, member.kind, member.peak.has_value(), tags.epoch, tags.step, tags.step ? 0 : turn,
              member.layers}]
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
    if (static_cast<double>(growth) <= Overview::kAlike * static_cast<double>(sizeOf(typical))) continue;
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
  if (failed.size() == 1 || (when(first) && when(first) != when(failed[1]))) overview.firstOom = first;
  overview.findings.push_back({Kind::Oom, first});
}

/// The others often fail because the first has.
void addFailureFinding(Overview& overview) {
  const auto first = std::ranges::min_element(overview.members, {}, [](const Member& member) {
    return member.failure ? member.failure->time : std::numeric_limits<Microseconds>::max();
  });
  if (first->failure && !first->oom)
    overview.findings.push_back({Kind::Failure, static_cast<std::size_t>(first - overview.members.begin())});
}

std::size_t findHighest(const std::vector<Member>& members) {
  const auto interest = [](const Member& member) {
    return std::tuple(member.has.allocations, member.kind == DeviceKind::Accelerator, sizeOf(member));
  };
  return std::ranges::max_element(members, {}, interest) - members.begin();
}

}  // namespace

std::optional<std::size_t> Overview::baselineOf(std::size_t member) const {
  if (outlier && outlier->members.after == member) return outlier->members.before;
  for (const Series& each : series) {
    if (member != each.files.front() && std::ranges::count(each.files, member) > 0) return each.files.front();
  }
  return members.size() == 2 ? std::optional(1 - member) : std::nullopt;
}

std::vector<Microseconds> Overview::startsOnOneAxis() const {
  std::vector<Microseconds> starts(members.size());
  Microseconds firstStart = std::numeric_limits<Microseconds>::max();
  Microseconds firstEnd = firstStart;
  Microseconds lastStart = 0;
  for (const Member& member : members) {
    if (member.levels.empty()) continue;
    if (!member.startedAt) return starts;
    firstStart = std::min(firstStart, *member.startedAt);
    lastStart = std::max(lastStart, *member.startedAt);
    firstEnd = std::min(firstEnd, *member.startedAt + member.duration);
  }
  for (std::size_t i = 0; i < members.size() && lastStart <= firstEnd; ++i)
    starts[i] = members[i].startedAt.value_or(firstStart) - firstStart;
  return starts;
}

bool Overview::isOdd(std::size_t member) const {
  return std::ranges::any_of(findings, [&](const Finding& finding) {
    return finding.member == member && finding.kind <= Kind::Outlier;
  });
}

Bytes sizeOf(const Member& member) {
  return member.peak.value_or(member.final.value_or(0));
}

Overview overviewOf(Collection collection) {
  Overview overview{std::move(collection)};
  const std::vector<Group> writers = groupByWriter(overview.members);
  const std::vector<Group> peers = groupPeers(overview.members, writers);
  findOutlier(overview, peers);
  findSeries(overview, writers);
  addOomFinding(overview);
  addFailureFinding(overview);
  const auto leakiest = std::ranges::max_element(overview.members, {}, &Member::leaked);
  if (leakiest->leaked > 0)
    overview.findings.push_back({Kind::Leak, static_cast<std::size_t>(leakiest - overview.members.begin())});
  overview.hasPeers = !peers.empty();
  if (overview.outlier) overview.findings.push_back({Kind::Outlier, overview.outlier->members.after});
  if (!overview.series.empty())
    overview.findings.push_back({Kind::Growth, overview.series.front().members.after});
  if (!overview.outlier) overview.findings.push_back({Kind::Highest, findHighest(overview.members)});
  return overview;
}

}  // namespace tidemark
