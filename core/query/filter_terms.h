#pragma once

#include <limits>
#include <span>
#include <string>

#include "core/query/source.h"

namespace tidemark {

/// One word of a filter, such as `path:lab/` or `-step:3`.
struct Term {
  /// What its key means. To add a kind of term, add one of these to filter_terms.cpp.
  struct Kind {
    /// What comes before the colon; empty for a bare word and for `size>`.
    std::string_view key;
    /// Fills in the term from what follows the key. Throws InputError.
    void (*parse)(std::string_view value, Term& term);
    /// The blocks that match any of these terms, which are all of this kind.
    BlockMask (*match)(std::span<const Term> terms, const Source& source);
    /// A block must match every term of this kind, and not just one.
    bool narrows = false;
  };

  const Kind* kind = nullptr;
  bool excludes = false;
  std::string pattern;
  /// For the kinds that are numbers; both are included.
  std::int64_t least = 0;
  std::int64_t most = std::numeric_limits<std::int64_t>::max();
};

/// Throws InputError.
Term parseTerm(std::string_view word);

}  // namespace tidemark
