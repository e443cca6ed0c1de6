#include "core/query/filter_terms.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/index/block_mask.h"
#include "core/index/identity.h"

namespace tidemark {
namespace {

void parsePattern(std::string_view text, Term& term) {
  term.pattern = withForwardSlashes(text);
}

void parseSize(std::string_view text, Term& term) {
  const std::string_view relation = text.substr(0, text.find_first_not_of("<>="));
  if (!isOneOf(relation, {"<", "<=", ">", ">=", "="}))
    throw InputError("compare a size with <, <=, =, >= or >");
  const Bytes size = parseBytes(text.substr(relation.size()));
  if (!relation.starts_with('<')) term.least = size + (relation == ">");
  if (!relation.starts_with('>')) term.most = size - (relation == "<");
}

void parseSteps(std::string_view text, Term& term) {
  const auto number = [&](std::string_view digits) {
    if (const auto value = wholeNumber<std::uint32_t>(digits)) return *value;
    throw InputError(fmt::format("'{}' is not a step; write step:3 or step:3-5", text));
  };
  const std::size_t dash = text.find('-');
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
  term.least = term.most = key - kCategoryKeys.begin();
}

bool inPath(const Term& term, const Source& source, FrameId frame) {
  const std::string path = source.sites.path(frame);
  // "model.py:18" is that line, not also line 180.
  const std::string suffix = fmt::format(":{}", source.stacks.frame(frame).line);
  const std::size_t length = term.pattern.size() - (term.pattern.ends_with(suffix) ? suffix.size() : 0);
  return !path.empty() && matchesPath(path, term.pattern.substr(0, length));
}

bool inFunction(const Term& term, const Source& source, FrameId frame) {
  return matchesPath(std::string(source.stacks.function(frame)), term.pattern);
}

bool inPathOrFunction(const Term& term, const Source& source, FrameId frame) {
  return inPath(term, source, frame) || inFunction(term, source, frame);
}

/// A block matches if any frame of its stack does.
template <auto MatchesFrame>
BlockMask matchStacks(std::span<const Term> terms, const Source& source) {
  std::vector<std::uint8_t> frames(source.stacks.frameCount());
  for (FrameId frame{}; frame < frames.size(); ++frame)
    frames[frame] =
        std::ranges::any_of(terms, [&](const Term& term) { return MatchesFrame(term, source, frame); });
  const std::vector<std::uint8_t> stacks = source.stacks.derive<std::uint8_t>(
      0, [&](std::uint8_t outer, StackId stack) { return outer | frames[source.stacks.innermost(stack)]; });
  return maskWhere(source.device, [&](const Block& block) { return stacks[block.stack]; });
}

bool anyIncludes(std::span<const Term> terms, std::int64_t value) {
  return std::ranges::any_of(terms,
                             [&](const Term& term) { return term.least <= value && value <= term.most; });
}

BlockMask matchSizes(std::span<const Term> terms, const Source& source) {
  return maskWhere(source.device, [&](const Block& block) { return anyIncludes(terms, block.requested); });
}

BlockMask matchCategories(std::span<const Term> terms, const Source& source) {
  BlockMask mask(source.device.blocks.size());
  std::ranges::transform(source.categories(), mask.begin(),
                         [&](Category category) { return anyIncludes(terms, static_cast<int>(category)); });
  return mask;
}

BlockMask matchSteps(std::span<const Term> terms, const Source& source) {
  const Device& device = source.device;
  const std::vector<Range>& steps = source.steps().list;
  BlockMask mask(device.blocks.size());
  for (std::int64_t step = 0; step < std::ssize(steps); ++step) {
    if (!anyIncludes(terms, static_cast<std::int64_t>(source.steps().numberOf(step)))) continue;
    std::fill(mask.begin() + device.blocksBornBefore(steps[step].first),
              mask.begin() + device.blocksBornBefore(steps[step].last + 1), 1);
  }
  return mask;
}

void parseName(std::string_view text, Term& term) {
  term.pattern = text;
}

/// Whether a pattern is in `name` as whole words, so that `layers.1` is not in `layers.12`. A `*` stands for
/// any text. Brackets are plain text, unlike in a path.
bool anyNames(std::span<const Term> terms, std::string_view name) {
  const auto joins = [&](std::size_t at) {
    const auto isLetter = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
    return at > 0 && at < name.size() && isLetter(name[at - 1]) && isLetter(name[at]);
  };
  return !name.empty() && std::ranges::any_of(terms, [&](const Term& term) {
    std::size_t from = 0;
    for (const auto range : std::views::split(term.pattern, '*')) {
      const std::string_view part(range);
      const bool isFirst = range.begin() == term.pattern.begin();
      const bool isLast = range.end() == term.pattern.end();
      std::size_t at = name.find(part, from);
      while (at != std::string_view::npos && !part.empty() &&
             ((isFirst && joins(at)) || (isLast && joins(at + part.size()))))
        at = name.find(part, at + 1);
      if (at == std::string_view::npos) return false;
      from = at + part.size();
    }
    return true;
  });
}

/// By id: whether the terms name that entry of a table.
template <class Entry>
std::vector<std::uint8_t> namedAmong(const std::vector<Entry>& table, StringId Entry::* name,
                                     std::span<const Term> terms, const Source& source) {
  std::vector<std::uint8_t> named(table.size());
  std::ranges::transform(table, named.begin(), [&](const Entry& entry) {
    return anyNames(terms, source.stacks.text(entry.*name));
  });
  return named;
}

BlockMask matchHolders(std::span<const Term> terms, const Source& source) {
  std::vector<std::uint8_t> named(source.recording->holders.size());
  for (HolderId id{}; id < named.size(); ++id) named[id] = anyNames(terms, pathOf(*source.recording, id));
  return blocksHeldBy(source.device, named);
}

/// By name or class, with the modules inside.
BlockMask matchModules(std::span<const Term> terms, const Source& source) {
  const Recording& recording = *source.recording;
  std::vector<std::uint8_t> named = namedAmong(recording.modules, &Module::name, terms, source);
  const std::vector<std::uint8_t> ofClass = namedAmong(recording.modules, &Module::className, terms, source);
  for (ModuleId id(1); id < named.size(); ++id)
    named[id] |= ofClass[id] | named[recording.modules[id].parent];
  BlockMask mask = maskWhere(
      source.device, [&](const Block& block) { return named[recording.contexts[block.context].module]; });
  // Parameters and their state are not made in a module's call.
  for (const auto& [block, name] : source.device.names.all())
    mask[block] |= anyNames(terms, source.stacks.text(name.text));
  return mask;
}

BlockMask matchOperators(std::span<const Term> terms, const Source& source) {
  const Recording& recording = *source.recording;
  const std::vector<std::uint8_t> named = namedAmong(recording.origins, &Origin::operatorName, terms, source);
  return maskWhere(source.device,
                   [&](const Block& block) { return named[recording.contexts[block.context].origin]; });
}

BlockMask matchTypes(std::span<const Term> terms, const Source& source) {
  const std::vector<std::uint8_t> named = namedAmong(source.recording->shapes, &Shape::type, terms, source);
  BlockMask mask(source.device.blocks.size());
  for (BlockId id{}; id < mask.size(); ++id) mask[id] = named[shapeOf(source, id)];
  return mask;
}

void parseType(std::string_view text, Term& term) {
  term.pattern = text.substr(text.starts_with("torch.") ? text.find('.') + 1 : 0);
}

constexpr Term::Kind kWord{"", parsePattern, matchStacks<inPathOrFunction>};
constexpr Term::Kind kSize{"", parseSize, matchSizes, true};
constexpr std::array<Term::Kind, 8> kKeyed{{{"path", parsePattern, matchStacks<inPath>},
                                            {"fn", parsePattern, matchStacks<inFunction>},
                                            {"step", parseSteps, matchSteps},
                                            {"category", parseCategory, matchCategories},
                                            {"holder", parseName, matchHolders},
                                            {"module", parseName, matchModules},
                                            {"op", parseName, matchOperators},
                                            {"dtype", parseType, matchTypes}}};

}  // namespace

Term parseTerm(std::string_view word) {
  Term term{.kind = &kWord, .excludes = word.starts_with('-')};
  word.remove_prefix(term.excludes);
  const std::size_t colon = word.find(':');
  const std::string_view key = colon == std::string_view::npos ? "" : word.substr(0, colon);
  std::string_view value = word;
  if (const auto* keyed = std::ranges::find(kKeyed, key, &Term::Kind::key); keyed != kKeyed.end()) {
    term.kind = keyed;
    value = word.substr(colon + 1);
  } else if (startsWithAny(word, {"size<", "size>", "size="})) {
    term.kind = &kSize;
    value = word.substr(4);
  } else if (key.size() > 1 && !contains(key, ".") && !contains(word, "::")) {
    throw InputError(
        fmt::format("'{}:' is not a filter; there are path:, fn:, size>, step:, category:, holder:, module:, "
                    "op: and dtype:",
                    key));
  }
  if (value.empty()) throw InputError(fmt::format("'{}' needs a value after it", word.empty() ? "-" : word));
  term.kind->parse(value, term);
  return term;
}

}  // namespace tidemark
