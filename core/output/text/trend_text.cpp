#include "core/output/text/trend_text.h"

#include <fmt/ranges.h>

#include "core/base/text.h"
#include "core/index/identity.h"

namespace tidemark {
namespace {

constexpr std::size_t kMostListed = 3;

/// The parts of what is said about one trend. Each sentence starts with a space.
struct TrendWords {
  const Source& source;
  const Trend& trend;

  const Recording& recording() const { return *source.recording; }
  bool isNamed() const { return trend.hasNamedHolder(recording()); }
  std::string site() const { return source.sites.label(trend.site); }
  std::string total() const { return formatBytes(trend.bytes); }

  std::string heldBy() const {
    const bool isAll = 10 * trend.holder.bytes >= 9 * trend.bytes;
    return fmt::format("held {}by `{}`", isAll ? "" : "mostly ", pathOf(recording(), trend.holder.holder));
  }

  /// "made at model.py:31 (forward) by aten::addmm in `head`".
  std::string making(const Identity& identity = {}) const {
    std::string text = "made at " + site();
    if (!trend.otherSites.empty()) return text + " and " + countOf(std::ssize(trend.otherSites), "more line");
    if (!identity.operatorName.empty()) text += fmt::format(" by {}", identity.operatorName);
    if (!identity.module.empty()) text += fmt::format(" in `{}`", identity.module);
    return text;
  }

  /// "40 x float32[64, 1024], made at ...".
  std::string contents() const {
    if (trend.keepsGraph) return "the tensors of whole forward passes, " + making();
    const TypicalBlock typical = typicalOf(source, trend.blocks);
    const Identity identity = identityOf(source, typical.block);
    const std::int64_t count = std::ssize(trend.blocks);
    if (identity.type.empty()) return countOf(count, "block") + ", " + making(identity);
    return fmt::format("{} {} {}, {}", formatCount(count), typical.allHaveItsShape ? "x" : "tensors such as",
                       identity.tensor(), making(identity));
  }

  /// What the headline leaves out of the holders.
  std::string holding() const {
    if (source.device.searches.empty()) {
      const bool isPlainFile = source.device.has.tensors && recording().process.id == 0;
      return isPlainFile ? " tidemark run would tell which variable holds it." : "";
    }
    if (trend.heldBy.empty()) return " No search for holders found it.";
    if (trend.container != kNoHolder && !isNamed())
      return " Nothing in Python holds it, so C++ code does: an extension, a library's cache or a queue of "
             "work.";
    std::string text;
    if (!isNamed() || trend.heldBy.size() > 1)
      text = " By holder: " + listHolders(recording(), trend.heldBy) + ".";
    if (trend.viewBytes > 0)
      text += fmt::format(" Each is kept as a {} view, which pins the whole block: keep a .clone() instead.",
                          formatBytes(trend.viewBytes));
    std::vector<std::string> others;
    for (const SiteId other : trend.otherSites | std::views::take(kMostListed))
      others.push_back(source.sites.label(other));
    return others.empty() ? text : text + fmt::format(" Also made at {}.", fmt::join(others, ", "));
  }
};

Statement describeHeapGrowth(const TrendWords& words) {
  const std::string rate = formatBytes(words.trend.bytesPerStep);
  const bool isGraph = contains(pathOf(words.recording(), words.trend.holder.holder), ".grad_fn");
  const std::string what = isGraph
                               ? "It is the autograd graph of every step: keep .item() or .detach() instead."
                               : "This is no tensor's storage. It may be arrays, Python objects, a library's "
                                 "cache, or autograd nodes, "
                                 "as when losses are summed without .item().";
  if (!words.isNamed()) {
    return {fmt::format("{} keeps about {} more of the host heap every step: {} by the end.", words.site(),
                        rate, words.total()),
            what + words.holding()};
  }
  return {fmt::format("About {} more of the host heap every step is {}: {} by the end, {}.", rate,
                      words.heldBy(), words.total(), words.making()),
          (isGraph ? what : "This is no tensor's storage.") + words.holding()};
}

}  // namespace

Statement describeLeak(const Source& source, const Trend& trend) {
  const TrendWords words{source, trend};
  if (source.device.kind == DeviceKind::Heap) return describeHeapGrowth(words);
  const auto interval = static_cast<Bytes>(trend.interval);
  const std::string rate = fmt::format("{} more every {}", formatBytes(trend.bytesPerStep * interval),
                                       interval == 1 ? "step" : countOf(interval, "step"));
  const bool older = source.device.blocks[trend.blocks.front()].born == 0;
  const std::string total =
      words.total() + (older ? " by the end" : " after " + countOf(source.steps().count(), "step"));
  constexpr std::string_view kRemedy = "use .detach(), .item() or torch.no_grad().";
  if (words.isNamed()) {
    return {fmt::format("{} is {}: {}.", rate, words.heldBy(), words.contents()),
            fmt::format("That is {}.{}{}", total, words.holding(),
                        trend.keepsGraph ? fmt::format(" To drop the autograd graph, {}", kRemedy) : "")};
  }
  std::string detail = fmt::format("{} still alive at the end.", countOf(std::ssize(trend.blocks), "block"));
  if (trend.keepsGraph && source.device.has.tensors) {
    detail += fmt::format(
        " They are the tensors of whole forward passes, so something keeps a result of this line with its "
        "autograd graph: {}",
        kRemedy);
  }
  return {fmt::format("{} keeps {}: {}.", words.site(), rate, total), detail + words.holding()};
}

Statement describeGrowingBlock(const Source& source, const Trend& trend) {
  const TrendWords words{source, trend};
  if (source.device.kind == DeviceKind::Heap && words.isNamed()) return describeHeapGrowth(words);
  const std::string rate = formatBytes(trend.bytesPerStep);
  const std::string detail = fmt::format(
      "That is what {} does, and so do ever longer inputs.{}",
      source.device.has.tensors ? "torch.cat onto a history" : "appending to an array", words.holding());
  if (!words.isNamed())
    return {fmt::format("{} replaces a block with one {} larger every step: {} by the end.", words.site(),
                        rate, words.total()),
            detail};
  const Identity newest = identityOf(source, trend.blocks.back());
  return {
      fmt::format("A block that is {} larger every step is {}: {} by the end{}, {}.", rate, words.heldBy(),
                  words.total(), newest.type.empty() ? "" : " as " + newest.tensor(), words.making(newest)),
      detail};
}

Statement describeCycle(const Source& source, const Trend& trend) {
  const TrendWords words{source, trend};
  return {fmt::format("{} piles up {} a step, to {}, until Python's collector frees it.", words.site(),
                      formatBytes(trend.bytesPerStep), words.total()),
          (words.isNamed() ? fmt::format("It is {}.", words.heldBy())
                           : "A reference cycle probably holds these blocks.") +
              words.holding()};
}

Statement describeGrowthElsewhere(const Source& there, const Trend& trend) {
  const TrendWords words{there, trend};
  if (there.device.kind == DeviceKind::Heap) return describeHeapGrowth(words);
  const std::string rate = formatBytes(trend.bytesPerStep);
  if (!words.isNamed())
    return {fmt::format("On {}, {} holds {} more every step: {} by the end.", there.device.name(),
                        words.site(), rate, words.total())};
  return {fmt::format("On {}, {} more every step is {}: {}.", there.device.name(), rate, words.heldBy(),
                      words.contents()),
          fmt::format("That is {} by the end.{}", words.total(), words.holding())};
}

std::string listHolders(const Recording& recording, std::span<const HolderTotal> totals) {
  std::vector<std::string> parts;
  for (const HolderTotal& total : totals | std::views::take(kMostListed))
    parts.push_back(fmt::format("`{}` {}", pathOf(recording, total.holder), formatBytes(total.bytes)));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace tidemark
