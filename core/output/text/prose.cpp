#include "core/output/text/prose.h"

#include <ranges>

#include "core/base/text.h"

namespace tidemark {

std::string paragraph(std::string_view lead, std::string_view text) {
  constexpr std::size_t kWidth = 100;
  const std::string safe = printable(text);
  std::string result(lead);
  std::size_t column = lead.size();
  for (const auto word : std::views::split(safe, ' ')) {
    if (column > lead.size()) {
      const bool full = column + word.size() >= kWidth;
      result += full ? "\n" + std::string(lead.size(), ' ') : " ";
      column = full ? lead.size() : column + 1;
    }
    result.append(word.begin(), word.end());
    column += word.size();
  }
  return result + "\n";
}

std::string bullet(const Statement& statement) {
  return paragraph("  * ", statement.headline) +
         (statement.detail.empty() ? "" : paragraph("    ", statement.detail));
}

std::string bytesOrUnknown(std::optional<Bytes> bytes) {
  return bytes ? formatBytes(*bytes) : "unknown";
}

}  // namespace tidemark
