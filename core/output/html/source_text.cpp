#include "core/output/html/source_text.h"

#include <fmt/format.h>

#include <fstream>

#include "core/base/errors.h"
#include "core/base/text.h"

namespace tidemark {

namespace fs = std::filesystem;

SourceText::SourceText(const fs::path& root) {
  if (root.empty()) return;
  if (std::error_code missing; !fs::is_directory(root, missing))
    throw InputError(fmt::format("The source root {} is not a folder.", root.string()));
  root_ = fs::canonical(root);
}

SourceText::Lines SourceText::around(const std::string& recorded, int line, bool mayHaveMoved) {
  constexpr int kContext = 2;
  if (root_.empty() || line < 1) return {};
  if (!files_.contains(recorded)) files_[recorded] = read(recorded, mayHaveMoved);
  const std::vector<std::string>& lines = files_[recorded];
  if (line > std::ssize(lines)) return {};
  const int first = std::max(line - kContext, 1);
  return {first,
          {lines.begin() + first - 1,
           lines.begin() + std::min<std::ptrdiff_t>(line + kContext, std::ssize(lines))}};
}

/// A checkout also holds keys and settings, so only code counts. `file` is canonical: no link leads out.
bool SourceText::allows(const fs::path& file) const {
  constexpr std::uintmax_t kLargest = 4 << 20;
  std::error_code missing;
  return std::ranges::mismatch(root_, file).in1 == root_.end() &&
         isOneOf(file.extension().string(),
                 {".py", ".pyx", ".c", ".cc", ".cpp", ".cxx", ".cu", ".cuh", ".h", ".hpp"}) &&
         fs::is_regular_file(file, missing) && fs::file_size(file, missing) <= kLargest;
}

std::vector<std::string> SourceText::read(std::string_view recorded, bool mayHaveMoved) const {
  constexpr std::size_t kLongestPath = 4096;
  if (recorded.size() > kLongestPath) return {};
  std::error_code missing;
  fs::path file;
  while (!allows(file = fs::canonical(root_ / recorded, missing))) {
    if (!mayHaveMoved || !contains(recorded, "/")) return {};
    recorded.remove_prefix(recorded.find('/') + 1);
  }
  std::vector<std::string> lines;
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);)
    lines.push_back(fmt::format("{:.200}", line.substr(0, line.find('\r'))));
  return lines;
}

}  // namespace tidemark
