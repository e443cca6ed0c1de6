#include "core/analysis/compare/file_names.h"

#include <regex>

#include "core/base/text.h"

namespace tidemark {
namespace {

/// Takes every match out of `name`, and returns the number in the last, which is the innermost.
std::optional<std::int64_t> take(std::string& name, const std::regex& pattern) {
  std::optional<std::int64_t> number;
  for (std::sregex_iterator match(name.begin(), name.end(), pattern), end; match != end; ++match)
    number = std::stoll((*match)[2]);
  name = std::regex_replace(name, pattern, "$1#");
  return number;
}

std::regex labelled(const std::string& labels) {
  return std::regex("((?:^|[^a-z])(?:" + labels + ")[-_=]?)(\\d{1,15})(?!\\d)", std::regex::icase);
}

std::string padded(std::string_view text) {
  constexpr std::size_t kWidth = 24;
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789", at), text.size()) - at;
    if (digits > 0) result.append(kWidth - std::min(digits, kWidth), '0');
    result += text.substr(at, std::max<std::size_t>(digits, 1));
    at += std::max<std::size_t>(digits, 1);
  }
  return result;
}

}  // namespace

FileTags tagsOf(std::string_view name) {
  static const std::regex kInterpretune(R"((cuda_alloc_)(\d{1,9})(\.\w+\.)(\d{1,15})\.(\d{1,15})\.)");
  static const std::regex kTime(
      R"(\d{4}[-_]\d\d[-_]\d\d([-_T ]\d\d[-_:]\d\d([-:]\d\d)?)?|\d{8}[-_T]\d{4,6}|\d{10,}(\.\d+)?)");
  static const std::regex kAfterTime(R"((@_)(\d{1,9})(?=\.))");
  static const std::regex kOtherRank = labelled("(?:local|node|tp|dp|pp|cp|ep|mp)[-_]?rank");
  static const std::regex kRank = labelled("(?:global)?rank");
  static const std::regex kStep = labelled("(?:global)?steps?|iter|iteration");
  static const std::regex kEpoch = labelled("epoch");
  static const std::regex kNumber(R"(\d+|#)");

  std::string rest(endsWithAny(name, {".gz", ".xz", ".bz2", ".zst"}) ? name.substr(0, name.rfind('.'))
                                                                     : name);
  rest = std::regex_replace(rest, kInterpretune, "$1rank$2$3epoch$4.step$5.");
  FileTags tags;
  tags.step = take(rest, kStep);
  tags.epoch = take(rest, kEpoch);
  tags.writer = std::regex_replace(rest, kTime, "@");
  tags.timed = tags.writer != rest;
  rest = tags.writer;
  const std::optional<std::int64_t> otherRank = take(rest, kOtherRank);
  tags.rank = take(rest, kRank);
  if (!tags.rank) tags.rank = take(rest, kAfterTime);
  if (!tags.rank) tags.rank = otherRank;
  tags.family = std::regex_replace(rest, kNumber, "#");
  return tags;
}

bool naturallyBefore(std::string_view a, std::string_view b) {
  return std::pair(padded(a), a) < std::pair(padded(b), b);
}

}  // namespace tidemark
