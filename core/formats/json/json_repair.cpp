#include "core/formats/json/json_repair.h"

#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>

#include <charconv>

#include "core/base/text.h"
#include "core/model/limits.h"

namespace tidemark {
namespace {

/// Of the `\uXXXX` that `text` starts with; -1 if it does not.
int escapedUnit(std::string_view text) {
  std::uint16_t unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u")) return -1;
  return std::from_chars(&text[2], &text[2] + 4, unit, 16).ptr == &text[2] + 4 ? unit : -1;
}

bool escapesAreValid(std::string_view raw) {
  for (std::size_t at = raw.find('\\'); at != std::string_view::npos; at = raw.find('\\', at + 2)) {
    if (contains("\"\\/bfnrt", raw.substr(at + 1, 1))) continue;
    const int unit = escapedUnit(raw.substr(at));
    if (unit < 0 || unit >> 10 == 0xdc00 >> 10) return false;
    if (unit >> 10 != 0xd800 >> 10) continue;
    at += 6;
    if (escapedUnit(raw.substr(at)) >> 10 != 0xdc00 >> 10) return false;
  }
  return true;
}

bool isLiteral(std::string_view word) {
  constexpr std::size_t kLongestInteger = 20;
  if (word == "true" || word == "false") return true;
  return !word.empty() && word.back() >= '0' && word.back() <= '9' &&
         word.find_first_not_of("0123456789+-.eE") == std::string_view::npos &&
         (word.size() <= kLongestInteger || contains(word, "."));
}

class Repairer {
 public:
  Repairer(std::string_view text, std::string& out) : text_(text), out_(out) {}

  JsonRepair run(JsonParent parent) {
    using enum JsonRepair::Outcome;
    if (value(parent, 0)) return {Whole, at_};
    return {at_ >= text_.size() ? Unfinished : Broken, std::min(at_, text_.size())};
  }

 private:
  char charAt(std::size_t at) const { return at < text_.size() ? text_[at] : '\0'; }

  std::size_t afterSpace(std::size_t at) const {
    while (charAt(at) == ' ' || charAt(at) == '\n' || charAt(at) == '\r' || charAt(at) == '\t') ++at;
    return at;
  }

  char next() { return charAt(at_ = afterSpace(at_)); }

  bool value(JsonParent parent, std::size_t depth) {
    limits::check(depth, limits::kNesting, "levels of nesting");
    switch (next()) {
      case '{': return container('}', depth);
      case '[': return container(']', depth);
      case '"': return string([&](std::size_t after) { return canFollow(parent, after); });
      default: return word();
    }
  }

  bool container(char close, std::size_t depth) {
    out_ += text_[at_++];
    for (bool first = true; next() != close; first = false) {
      if (!first) {
        if (next() != ',') return false;
        ++at_;
        if (next() == close) break;
        out_ += ',';
      }
      if (close == '}') {
        if (next() != '"' || !string([](std::size_t) { return true; }) || next() != ':') return false;
        out_ += text_[at_++];
      }
      if (!value(close == '}' ? JsonParent::Object : JsonParent::Array, depth + 1)) return false;
    }
    out_ += text_[at_++];
    return true;
  }

  bool word() {
    const std::size_t first = at_;
    while (at_ < text_.size() && !contains(",]}{\"\n", text_.substr(at_, 1))) ++at_;
    std::string_view word = text_.substr(first, at_ - first);
    word = word.substr(0, word.find_last_not_of(kJsonSpace) + 1);
    out_ += isLiteral(word) ? word : "null";
    return at_ < text_.size();
  }

  /// The next quote that has no backslash before it, or past the end.
  std::size_t nextQuote(std::size_t at) const {
    while (at < text_.size() && text_[at] != '"') at += text_[at] == '\\' ? 2 : 1;
    return at;
  }

  /// Whether a quote before `at` can be the end of a string rather than part of it.
  bool canFollow(JsonParent parent, std::size_t at) const {
    const auto isAt = [&](std::size_t position, std::string_view choices) {
      return position >= text_.size() || contains(choices, text_.substr(position, 1));
    };
    at = afterSpace(at);
    if (isAt(at, parent == JsonParent::Object ? "}" : "]"))
      return isAt(at + 1, "\r\n") || isAt(afterSpace(at + 1), ",]}");
    if (text_[at] != ',') return false;
    at = afterSpace(at + 1);
    if (parent == JsonParent::Array || isAt(at, "}")) return true;
    return text_[at] == '"' && isAt(afterSpace(nextQuote(at + 1) + 1), ":");
  }

  template <class EndsBefore>
  bool string(EndsBefore endsBefore) {
    const std::size_t first = at_ + 1;
    do {
      at_ = nextQuote(at_ + 1);
      if (at_ >= text_.size()) return false;
    } while (!endsBefore(at_ + 1));
    writeString(text_.substr(first, at_++ - first));
    return true;
  }

  void writeString(std::string_view raw) {
    const auto isPlain = [](char letter) {
      return static_cast<signed char>(letter) >= ' ' && letter != '"' && letter != '\\';
    };
    out_ += '"';
    if (std::ranges::all_of(raw, isPlain)) {
      out_ += raw;
    } else {
      escape(boost::locale::conv::utf_to_utf<char>(raw.data(), raw.data() + raw.size()));
    }
    out_ += '"';
  }

  void escape(std::string_view raw) {
    // One bad escape shows that the writer escaped nothing, as in a Windows path.
    const bool escaped = escapesAreValid(raw);
    for (std::size_t i = 0; i < raw.size(); ++i) {
      if (raw[i] == '\\' && escaped) {
        out_ += raw.substr(i++, 2);
      } else if (static_cast<std::uint8_t>(raw[i]) < ' ') {
        out_ += fmt::format("\\u{:04x}", static_cast<int>(raw[i]));
      } else {
        if (raw[i] == '\\' || raw[i] == '"') out_ += '\\';
        out_ += raw[i];
      }
    }
  }

  std::string_view text_;
  std::string& out_;
  std::size_t at_ = 0;
};

}  // namespace

JsonRepair repairJson(std::string_view text, JsonParent parent, std::string& repaired) {
  repaired.clear();
  return Repairer(text, repaired).run(parent);
}

}  // namespace tidemark
