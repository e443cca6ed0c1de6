#include "core/analysis/filter.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <set>

#include "core/analysis/source.h"
#include "core/base/errors.h"
#include "core/base/text.h"

namespace tidemark {
namespace {

using Term = Filter::Term;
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

void parseSize(std::string_view text, Term& term) {
  const std::string_view relation = text.substr(0, text.find_first_not_of("<>="));
  if (!isOneOf(relation, {"<", "<=", ">", ">=", "="}))
    throw InputError("compare a size with <, <=, =, >= or >");
  const Bytes size = parseBytes(text.substr(relation.size()));
  term.kind = Term::Size;
  if (!relation.starts_with('<')) term.least = size + (relation == ">");
  if (!relation.starts_with('>')) term.most = size - (relation == "<");
}

void parseSteps(std::string_view text, Term& term) {
  const auto number = [&](std::string_view digits) {
    if (const auto value = wholeNumber<std::uint32_t>(digits)) return *value;
    throw InputError(fmt::format("'{}' is not a step; write step:3 or step:3-5", text));
  };
  const std::size_t dash = text.find('-');
  term.kind = Term::Step;
  term.least = number(text.substr(0, dash));
  term.most = number(text.substr(dash + 1));
}

void parseCategory(std::string_view text, Term& term) {
  const auto* const key =
      std::ranges::find_if(kCategoryKeys, [&](auto name) { return name.starts_with(text); });
  if (key == kCategoryKeys.end()) {
    throw InputError(
        fmt::format("'{}' is not a category; there are {}", text, fmt::join(kCategoryKeys, ", ")));
  }
  term.kind = Term::Category;
  term.least = term.most = key - kCategoryKeys.begin();
}

Term parseTerm(std::string_view word) {
  Term term;
  term.excludes = word.starts_with('-');
  word.remove_prefix(term.excludes);
  const std::size_t colon = word.find(':');
  const std::string_view key = colon == std::string_view::npos ? "" : word.substr(0, colon);
  const bool keyed = isOneOf(key, {"path", "fn", "step", "category"});
  const std::string_view value = keyed ? word.substr(colon + 1) : word;
  if (value.empty()) throw InputError(fmt::format("'{}' needs a value after it", word.empty() ? "-" : word));
  term.pattern = withForwardSlashes(value);
  if (startsWithAny(word, {"size<", "size>", "size="})) {
    parseSize(word.substr(4), term);
  } else if (key == "step") {
    parseSteps(value, term);
  } else if (key == "category") {
    parseCategory(value, term);
  } else if (keyed) {
    term.kind = key == "path" ? Term::Path : Term::Function;
  } else if (key.size() > 1 && !contains(key, ".") && !contains(word, "::")) {
    throw InputError(
        fmt::format("'{}:' is not a filter; there are path:, fn:, size>, step: and category:", key));
  }
  return term;
}

bool matchesFrame(const Term& term, const Source& source, FrameId frame) {
  const auto inPath = [&] {
    const std::string path = source.sites.path(frame);
    // "model.py:18" is that line, not also line 180.
    const std::string suffix = fmt::format(":{}", source.stacks.frame(frame).line);
    const std::size_t length = term.pattern.size() - (term.pattern.ends_with(suffix) ? suffix.size() : 0);
    return !path.empty() && matchesPath(path, term.pattern.substr(0, length));
  };
  const auto inFunction = [&] {
    return matchesPath(std::string(source.stacks.function(frame)), term.pattern);
  };
  return (term.kind != Term::Function && inPath()) || (term.kind != Term::Path && inFunction());
}

constexpr std::uint8_t kExcluded = 0x80;

std::uint8_t bitOf(const Term& term) {
  return term.excludes ? kExcluded : 1 << term.kind;
}

/// For each stack, the bits of the terms that any of its frames matches.
std::vector<std::uint8_t> matchStacks(const std::vector<Term>& terms, const Source& source) {
  std::vector<std::uint8_t> frames(source.stacks.frameCount());
  for (const Term& term : terms) {
    for (FrameId frame = 0; term.kind <= Term::Function && frame < frames.size(); ++frame) {
      if (matchesFrame(term, source, frame)) frames[frame] |= bitOf(term);
    }
  }
  return source.stacks.derive<std::uint8_t>(
      0, [&](std::uint8_t outer, StackId stack) { return outer | frames[source.stacks.innermost(stack)]; });
}

void matchNumbers(const Term& term, const Source& source, BlockMask& bits) {
  const Device& device = source.device;
  const auto within = [&](std::int64_t value) { return term.least <= value && value <= term.most; };
  if (term.kind == Term::Size) {
    for (BlockId id = 0; id < bits.size(); ++id) {
      if (within(device.blocks[id].requested) == term.excludes) bits[id] |= kExcluded;
    }
  } else if (term.kind == Term::Category) {
    const std::vector<Category>& categories = source.categories();
    for (BlockId id = 0; id < bits.size(); ++id) {
      if (within(static_cast<int>(categories[id]))) bits[id] |= bitOf(term);
    }
  } else if (const auto& steps = source.steps().list; term.least < std::ssize(steps)) {
    const Range& last = steps[std::min(term.most, std::ssize(steps) - 1)];
    const BlockId end = device.blocksBornBefore(last.last + 1);
    for (BlockId id = device.blocksBornBefore(steps[term.least].first); id < end; ++id)
      bits[id] |= bitOf(term);
  }
}

std::string quotedIfNeeded(std::string_view text) {
  return contains(text, " ") ? fmt::format("\"{}\"", text) : std::string(text);
}

}  // namespace

Filter::Filter(std::string_view text) : text_(text) {
  for (const std::string& word : splitWords(text)) terms_.push_back(parseTerm(word));
  if (terms_.size() > kMostTerms) throw InputError(fmt::format("a filter has at most {} terms", kMostTerms));
}

BlockMask Filter::apply(const Source& source) const {
  if (empty()) return {};
  const std::vector<std::uint8_t> stacks = matchStacks(terms_, source);
  BlockMask bits(source.device.blocks.size());
  for (BlockId id = 0; id < bits.size(); ++id) bits[id] = stacks[source.device.blocks[id].stack];
  std::uint8_t needed = 0;
  for (const Term& term : terms_) {
    if (term.kind > Term::Function) matchNumbers(term, source, bits);
    if (!term.excludes && term.kind != Term::Size) needed |= bitOf(term);
  }
  for (std::uint8_t& flag : bits) flag = flag == needed;
  return bits;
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
  return completions;
}

}  // namespace tidemark
