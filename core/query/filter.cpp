#include "core/query/filter.h"

#include <fmt/format.h>

#include <set>

#include "core/base/cancellation.h"
#include "core/base/errors.h"
#include "core/base/text.h"

namespace tidemark {
namespace {

constexpr std::size_t kMostTerms = 200;

std::vector<std::string> splitWords(std::string_view text) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (const char letter : text) {
    if (letter == '"') {
      quoted = !quoted;
    } else if (quoted || (letter != ' ' && letter != '\t')) {
      words.back() += letter;
    } else {
      words.emplace_back();
    }
  }
  if (quoted) throw InputError("a quote in the filter is not closed");
  std::erase(words, "");
  // People write "size > 1 MiB" as readily as "size>1MiB".
  std::vector<std::string> joined;
  for (const std::string& word : words) {
    const bool inSize = !joined.empty() && startsWithAny(joined.back(), {"size", "-size"});
    if (inSize && (startsWithAny(word, {"<", ">", "="}) || endsWithAny(joined.back(), {"<", ">", "="}) ||
                   isOneOf(word, {"B", "KiB", "MiB", "GiB", "KB", "MB", "GB"}))) {
      joined.back() += word;
    } else {
      joined.push_back(word);
    }
  }
  return joined;
}

std::string quotedIfNeeded(std::string_view text) {
  return contains(text, " ") ? fmt::format("\"{}\"", text) : std::string(text);
}

}  // namespace

Filter::Filter(std::string_view text) : text_(text) {
  for (const std::string& word : splitWords(text)) terms_.push_back(parseTerm(word));
  if (terms_.size() > kMostTerms) throw InputError(fmt::format("a filter has at most {} terms", kMostTerms));
  std::ranges::sort(terms_, {}, [](const Term& term) { return std::pair(term.kind, term.excludes); });
}

BlockMask Filter::apply(const Source& source) const {
  if (empty()) return {};
  BlockMask passed(source.device.blocks.size(), 1);
  for (auto first = terms_.begin(); first != terms_.end();) {
    stopIfCancelled();
    const Term& leader = *first;
    const auto end = std::find_if(first + 1, terms_.end(), [&](const Term& term) {
      return term.kind != leader.kind || term.excludes != leader.excludes || term.kind->narrows;
    });
    const BlockMask matched = leader.kind->match({first, end}, source);
    std::ranges::transform(passed, matched, passed.begin(),
                           [flip = leader.excludes](std::uint8_t passes, std::uint8_t matches) {
                             return passes & (matches ^ flip);
                           });
    first = end;
  }
  return passed;
}

std::vector<std::string> filterCompletions(const Source& source) {
  std::set<std::pair<FrameKind, std::string>> terms;
  for (FrameId frame = BackwardPass; frame < source.stacks.frameCount(); ++frame) {
    const FrameKind kind = source.sites.kind(frame);
    if (kind == FrameKind::Plumbing) continue;
    const std::string_view function = source.stacks.function(frame);
    if (!contains(function, "(")) terms.emplace(kind, "fn:" + quotedIfNeeded(function));
    if (source.stacks.frame(frame).line == 0) continue;
    const std::string path = source.sites.path(frame);
    terms.emplace(kind, "path:" + quotedIfNeeded(path));
    if (const auto slash = path.rfind('/'); slash != std::string::npos) {
      terms.emplace(kind, "path:" + quotedIfNeeded(path.substr(0, slash + 1)));
    }
  }
  std::vector<std::string> completions;
  HashSet<std::string_view> seen;
  for (const auto& [kind, term] : terms) {
    if (seen.insert(term).second) completions.push_back(term);
  }
  for (const std::string_view key : kCategoryKeys) completions.push_back(fmt::format("category:{}", key));
  const Recording& recording = *source.recording;
  std::set<std::string> named;
  const auto offer = [&](std::string_view key, StringId text) {
    if (text != kEmptyString)
      named.insert(fmt::format("{}:{}", key, quotedIfNeeded(source.stacks.text(text))));
  };
  for (const Holder& holder : recording.holders)
    offer("holder", holder.parent == kNoHolder ? holder.step : kEmptyString);
  for (const Module& module : recording.modules) offer("module", module.name);
  for (const Origin& origin : recording.origins) offer("op", origin.operatorName);
  for (const Shape& shape : recording.shapes) offer("dtype", shape.type);
  completions.append_range(named);
  return completions;
}

}  // namespace tidemark
