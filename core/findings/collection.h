#pragma once

#include <filesystem>

#include "core/analysis/compare/file_names.h"
#include "core/base/progress.h"
#include "core/files/open.h"
#include "core/findings/comparison.h"
#include "core/findings/gate.h"

namespace tidemark {

/// A site as every file of a collection names it.
struct SharedSite {
  /// As the first file that has it gives it.
  std::string location;
  std::string function;
  std::string label;
};

/// All that is kept of one file, or of one rank in a file of counters.
struct Member {
  /// By index into Collection::sites.
  using Amounts = std::vector<std::pair<std::uint32_t, Amount>>;

  struct FirstOom {
    /// On the clock of its machine.
    std::optional<Microseconds> time;
    FailedRequest request;
  };

  std::filesystem::path path;
  /// The path below the folder that was opened.
  std::string name;
  FileTags tags;
  std::string device;
  DeviceKind kind = DeviceKind::Accelerator;
  Coverage has;
  bool incomplete = false;
  /// Active bytes, or where the file has none, allocated ones.
  std::optional<Bytes> peak;
  std::optional<Bytes> final;
  std::optional<Bytes> peakReserved;
  Amounts atPeak;
  Amounts atEnd;
  std::optional<FirstOom> oom;
  std::optional<ProcessFacts::Failure> failure;
  /// Bytes a step, of all that grows in its process; empty if it has too few steps to tell.
  std::optional<Bytes> leaked;
  /// The line that leaks the most, and its holder. Either may be unknown.
  std::string leakSite;
  std::string leakHolder;
  /// Tells apart ranks that hold different layers; 0 if the file does not name any.
  std::size_t layers = 0;
  /// The most active bytes in each of equal parts of its time. Empty without a clock.
  std::vector<Bytes> levels;
  Microseconds duration = 0;
  /// Empty if the file's clock cannot be compared with another's.
  std::optional<Microseconds> startedAt;
  /// If there was a gate to apply.
  std::vector<Verdict> verdicts;
};

struct Skipped {
  std::string name;
  std::string reason;
};

/// Several files, of which only summaries are kept.
struct Collection {
  /// By name, with numbers in their order.
  std::vector<Member> members;
  std::vector<Skipped> skipped;
  std::vector<SharedSite> sites;
};

using MemberOpener = std::function<std::shared_ptr<const Recording>(const std::filesystem::path&, Progress&)>;

/// Reads files, and folders with all that is beneath them, a few at a time. One that cannot be read is
/// skipped. Throws InputError if none can be, or Cancelled.
Collection readCollection(const std::vector<std::filesystem::path>& paths, const Query& query,
                          Progress& progress, const Gate* gate = nullptr,
                          const MemberOpener& open = openMember);

/// The verdicts of all members, each with its file. A rank's file that cannot be read passes nothing.
std::vector<Verdict> verdictsOf(const Collection& collection, const Gate& gate);

}  // namespace tidemark
