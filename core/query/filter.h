#pragma once

#include <string>
#include <vector>

#include "core/query/filter_terms.h"

namespace tidemark {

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

 private:
  std::string text_;
  /// Those of one kind and sign are next to each other.
  std::vector<Term> terms_;
};

/// Whole terms to offer while the user types: the recording's folders, files and functions, own code first.
std::vector<std::string> filterCompletions(const Source& source);

}  // namespace tidemark
