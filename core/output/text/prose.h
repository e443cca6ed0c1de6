#pragma once

#include <optional>
#include <string>

#include "core/model/types.h"

namespace tidemark {

/// A finding in words.
struct Statement {
  /// The claim; `detail` supports it and may advise.
  std::string headline;
  std::string detail;

  std::string joined() const { return detail.empty() ? headline : headline + " " + detail; }
};

/// Wraps at spaces, and escapes `text` for a terminal. Lines after the first are indented as far as `lead`.
std::string paragraph(std::string_view lead, std::string_view text);
/// The same as an item of a list.
std::string bullet(const Statement& statement);

std::string bytesOrUnknown(std::optional<Bytes> bytes);

}  // namespace tidemark
