#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace tidemark {

/// Reads source files from beneath one folder. A recording can name any file, so it reads no others.
class SourceText {
 public:
  struct Lines {
    int first = 0;
    std::vector<std::string> text;
  };

  /// With an empty `root` it reads nothing. Throws InputError if that is not a folder.
  explicit SourceText(const std::filesystem::path& root);

  /// A few lines, or none. With `mayHaveMoved`, the longest tail of `recorded` that is beneath the root
  /// counts.
  Lines around(const std::string& recorded, int line, bool mayHaveMoved);

 private:
  bool allows(const std::filesystem::path& file) const;
  std::vector<std::string> read(std::string_view recorded, bool mayHaveMoved) const;

  std::filesystem::path root_;
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace tidemark
