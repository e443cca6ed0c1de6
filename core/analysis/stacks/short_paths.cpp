#include "core/analysis/stacks/short_paths.h"

#include <cctype>

#include "core/base/text.h"

// No rule can tell a person's folder from a project's by its name. So a folder is kept only on evidence that
// it lies inside a project: a folder above it holds some of the program's code.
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

/// Whether a path starts here that is not relative to the project: "/", "\\", "C:\", "~/" or "../".
bool startsOutside(std::string_view text) {
  const bool drive = text.size() > 2 && std::isalpha(static_cast<unsigned char>(text[0])) &&
                     isOneOf(text.substr(1, 2), {":/", ":\\"});
  return drive || startsWithAny(text, {"/", "\\\\", "~/", "../", "..\\"});
}

/// Folders at the top of a file system, such as /scratch, are everyone's, whatever lies in them.
bool mayBeProject(std::string_view folder) {
  return std::ranges::count(folder.substr(folder.find_first_not_of('/', folder.find('/'))), '/') >= 2;
}

/// A script may lie above people's folders too, as a cluster's launcher does. Then those are not kept.
std::string_view belowPeople(std::string_view tail) {
  for (std::size_t start = 0, end = 0; (end = tail.find('/', start)) != kNone; start = end + 1) {
    if (isOneOf(tail.substr(start, end - start), {"home", "homes", "user", "users", "Users", "scratch"}))
      return baseName(tail);
  }
  return tail;
}

std::string_view withinProject(std::string_view path, const HashSet<std::string_view>& codeFolders) {
  for (std::size_t slash = path.find('/'); slash != kNone; slash = path.find('/', slash + 1)) {
    const std::string_view folder = path.substr(0, slash + 1);
    if (!codeFolders.contains(folder)) continue;
    const std::string_view name = baseName(folder.substr(0, slash));
    // Judged with the folder's own name, which may be that of everyone's homes.
    const std::string_view tail = belowPeople(path.substr(slash - name.size()));
    return tail.substr(tail.find('/') + 1);
  }
  return baseName(path);
}

constexpr std::string_view kAfter = "\n\"'`)]}>:,;";

/// Folders may have spaces in their names, so a path in a text is taken to run up to the last slash before
/// some punctuation or the next path.
std::size_t endOfFolders(std::string_view text) {
  constexpr std::size_t kLongestPath = 4096;
  text = text.substr(0, kLongestPath);
  text = text.substr(0, text.find_first_of(kAfter, 2));
  return text.substr(0, text.find(" /")).find_last_of("/\\");
}

}  // namespace

std::vector<std::string> shortPaths(const DeviceIndex& index) {
  std::vector<std::string> paths(index.stacks.frameCount());
  HashSet<std::string_view> codeFolders;
  for (FrameId frame{}; frame < paths.size(); ++frame) {
    std::string& path = paths[frame] = index.sites.path(frame);
    if (const std::size_t start = startOfLibrary(path); start != kNone) path.erase(0, start);
    const std::string_view folder = std::string_view(path).substr(0, path.rfind('/') + 1);
    if (startsOutside(path) && folder.find_first_not_of('/', folder.find('/')) != kNone &&
        mayBeProject(folder))
      codeFolders.insert(folder);
  }
  std::vector<std::string> shortened;
  shortened.reserve(paths.size());
  for (const std::string& path : paths)
    shortened.push_back(withoutFolders(startsOutside(path) ? withinProject(path, codeFolders) : path));
  return shortened;
}

std::string withoutFolders(std::string_view text) {
  constexpr std::string_view kBefore = " \t\n\"'`([{<=:,;@-";
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    const bool starts =
        (at == 0 || kBefore.find(text[at - 1]) != kNone) && startsOutside(rest) && !rest.starts_with("/ ");
    const std::size_t slash = starts ? endOfFolders(rest) : kNone;
    if (slash == kNone || slash == 0) {
      result += text[at++];
      continue;
    }
    const std::string_view tail = rest.substr(slash + 1);
    const std::string_view name = tail.substr(0, tail.find_first_of(std::string(kAfter) + ' '));
    result += contains(name, ".") && !contains(name, "@") ? name : "…";  // or it may be a folder
    at += slash + 1 + name.size();
  }
  return result;
}

}  // namespace tidemark
