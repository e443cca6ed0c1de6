#pragma once

#include <string>
#include <vector>

#include "core/analysis/levels.h"

namespace tidemark {

class Source;

/// Terms such as `path:lab/ -fn:backward size>1MiB step:3 category:activations`.
/// A block passes if, for each kind of term, it matches one of them, and it matches no "-" term.
/// Size terms must all hold.
class Filter {
 public:
  Filter() = default;
  /// Throws InputError.
  explicit Filter(std::string_view text);

  bool empty() const { return terms_.empty(); }
  const std::string& text() const { return text_; }
  /// Empty, which stands for every block, if the filter is.
  BlockMask apply(const Source& source) const;

  struct Term {
    enum Kind : std::uint8_t { Word, Path, Function, Size, Step, Category };

    Kind kind = Word;
    bool excludes = false;
    std::string pattern;
    /// For the kinds that are numbers; both are included.
    std::int64_t least = 0;
    std::int64_t most = std::numeric_limits<std::int64_t>::max();
  };

 private:
  std::string text_;
  std::vector<Term> terms_;
};

/// Whole terms to offer while the user types: the recording's folders, files and functions, own code first.
std::vector<std::string> filterCompletions(const Source& source);

}  // namespace tidemark
