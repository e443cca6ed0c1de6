#include "core/compare/short_paths.h"

#include <map>

#include "core/base/text.h"

namespace tidemark {
namespace {

constexpr auto kNone = std::string_view::npos;

/// Where the part that is the same on every machine starts, if the file is a library's or generated.
std::size_t startOfLibrary(std::string_view path) {
  for (const std::string_view marker : {"/site-packages/", "/dist-packages/", "/python3.", "/Lib/",
                                        "/include/", "/aten/src/", "/torch/csrc/"}) {
    if (const std::size_t at = path.rfind(marker); at != kNone) return at + 1;
  }
  // The compiler's cache is named after the user.
  const bool named = contains(path, "torchinductor_") || path.ends_with(".so") || contains(path, ".so.");
  return named ? path.rfind('/') + 1 : kNone;
}

/// "/home/ann/", "/scratch/ann/" or "C:/Users/ann/": the first two folders, or as many as there are.
std::string_view homeOf(std::string_view path) {
  std::size_t end = path.find_first_not_of('/', path.find('/'));
  for (int level = 0; level < 2 && path.find('/', end) != kNone; ++level) end = path.find('/', end) + 1;
  return path.substr(0, end);
}

bool isAbsolute(std::string_view path) {
  return path.starts_with('/') || (path.size() > 2 && path.substr(1, 2) == ":/");
}

std::string_view folderOf(std::string_view path) {
  return path.substr(0, path.rfind('/') + 1);
}

/// The deepest folder that holds some files.
struct Root {
  std::string_view folder;
  bool holdsFile = true;

  void add(std::string_view path) {
    const std::size_t same = std::ranges::mismatch(folder, path).in1 - folder.begin();
    holdsFile &= same == folder.size();
    folder = folderOf(folder.substr(0, same));
    holdsFile |= folder == folderOf(path);
  }

  /// A folder with code in it is a project's and keeps its name; one that only holds projects is a person's.
  std::size_t dropped(std::string_view home) const {
    return holdsFile && folder != home ? folderOf(folder.substr(0, folder.size() - 1)).size() : folder.size();
  }
};

}  // namespace

std::vector<std::string> shortPaths(const Source& source) {
  std::vector<std::string> paths(source.stacks.frameCount());
  std::map<std::string_view, Root> roots;
  for (FrameId frame = 0; frame < paths.size(); ++frame) {
    std::string& path = paths[frame] = source.sites.path(frame);
    if (const std::size_t start = startOfLibrary(path); start != kNone) path.erase(0, start);
    if (isAbsolute(path)) roots.try_emplace(homeOf(path), Root{folderOf(path)}).first->second.add(path);
  }
  std::vector<std::string> shortened;
  shortened.reserve(paths.size());
  for (const std::string& path : paths) {
    shortened.push_back(isAbsolute(path) ? path.substr(roots.at(homeOf(path)).dropped(homeOf(path))) : path);
  }
  return shortened;
}

}  // namespace tidemark
