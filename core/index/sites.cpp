#include "core/index/sites.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <zlib.h>

#include "core/base/cancellation.h"
#include "core/base/python_paths.h"
#include "core/base/text.h"

namespace tidemark {
namespace {

bool isNativeFile(std::string_view file) {
  return file.empty() || file == "??" || contains(baseName(file), ".so.") ||
         endsWithAny(file, {".c", ".cc", ".cpp", ".cxx", ".cu", ".cuh", ".h", ".hpp", ".inl", ".tcc", ".S",
                            ".s", ".o", ".so", ".rs"}) ||
         contains(file, "/include/");
}

bool isInstalled(std::string_view path) {
  return containsAny(path, {"site-packages/", "dist-packages/"}) || startsWithCommonPackage(path);
}

bool isStandardLibrary(std::string_view path) {
  if (path.starts_with("<frozen ") || startsWithStandardModule(path)) return true;
  if (isInstalled(path)) return false;
  return containsAny(path, {"/lib/python3", "/lib64/python3", "/lib/python2"}) ||
         (path.size() > 2 && path[1] == ':' && contains(path, "/Lib/"));
}

/// Wherever its cache is, Inductor names a file "c", then 51 letters of a hash, then ".py".
bool isNamedByInductor(std::string_view path) {
  constexpr std::size_t kNameLength = 55;
  const std::string_view name = baseName(path);
  return name.size() == kNameLength && name.starts_with('c') && name.ends_with(".py") &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz234567") == kNameLength - 3;
}

bool isGenerated(std::string_view path) {
  return isNamedByInductor(path) ||
         containsAny(path, {"torchinductor_", "/torch_compile_cache/", "/inductor_cache/", "/.triton/"}) ||
         startsWithAny(path, {"<eval_with_key", "<generated"}) || baseName(path).starts_with("fx_generated_");
}

/// The path within PyTorch's package, which may be a source checkout; empty for other files.
std::string_view withinTorch(std::string_view path) {
  if (path.starts_with("torch/")) return path.substr(6);
  const std::size_t at = path.rfind("/torch/");
  if (at == std::string_view::npos) return {};
  const std::string_view rest = path.substr(at + 7);
  const bool known =
      startsWithAny(rest, {"_", "nn/", "optim/", "autograd/", "cuda/", "amp/", "distributed/", "fx/", "jit/",
                           "profiler/", "utils/_", "utils/checkpoint.py", "utils/data/", "functional.py",
                           "overrides.py", "serialization.py", "storage.py"});
  return known || path.substr(0, at).ends_with("-packages") ? rest : std::string_view();
}

FrameKind pythonKind(std::string_view path) {
  if (isStandardLibrary(path)) return FrameKind::Plumbing;
  if (const std::string_view inTorch = withinTorch(path); !inTorch.empty()) {
    const bool wrapper = startsWithAny(
        inTorch, {"_", "utils/_", "amp/autocast", "fx/", "overrides.py", "nn/modules/container.py",
                  "optim/optimizer.py", "autograd/function.py", "autograd/graph.py"});
    return wrapper || inTorch == "nn/modules/module.py" ? FrameKind::Plumbing : FrameKind::Library;
  }
  return isInstalled(path) || isGenerated(path) ? FrameKind::Library : FrameKind::Own;
}

/// A profiler trace names operators, such as "aten::addmm", and a memory timeline only "[activation]".
bool isOperator(std::string_view function) {
  return function.starts_with('[') || (containsAny(function, {"::", "Backward"}) && !contains(function, "("));
}

bool isNativeLibrary(std::string_view path, std::string_view function) {
  const std::string_view scope = function.substr(0, function.find_first_of("(<"));
  const std::string_view name = scope.substr(scope.rfind(' ') + 1);  // templates lead with their return type
  return isInstalled(path) ||
         startsWithAny(name, {"at::", "c10::", "c10d::", "torch::", "std::", "__", "_start"}) ||
         containsAny(path, {"/usr/include/", "/usr/lib/", "/include/c++/", "/include/torch/",
                            "/include/tidemark/", "/include/ATen/", "/include/c10/", "/aten/src/",
                            "/torch/csrc/", "sysdeps/", "nptl/", "csu/", "libstdc++", "/glibc"});
}

}  // namespace

bool matchesPath(const std::string& path, const std::string& pattern) {
  if (contains(path, pattern)) return true;
  return pattern.find_first_of("*?[") != std::string::npos &&
         (fnmatch(pattern.c_str(), path.c_str(), 0) == 0 ||
          fnmatch(("*/" + pattern).c_str(), path.c_str(), 0) == 0);
}

Sites::Sites(const StackTable& stacks, const std::vector<std::string>& ownPaths)
    : stacks_(stacks), kinds_(stacks.frameCount(), FrameKind::Library), python_(stacks.frameCount()) {
  for (FrameId frame{}; frame < kinds_.size(); ++frame) python_[frame] = !isNativeFile(path(frame));
  // Beneath Python, native frames with debug information are the interpreter's and its extensions'.
  hasPython_ = std::ranges::find(python_, true) != python_.end();
  for (FrameId frame{OlderThanTrace + 1}; frame < kinds_.size(); ++frame) {
    stopIfCancelled(frame);
    const std::string file = path(frame);
    const bool located = hasFile(frame) && stacks.frame(frame).line > 0;
    const std::string_view function = stacks.function(frame);
    FrameKind& kind = kinds_[frame];
    if (python_[frame]) {
      kind = pythonKind(file);
      if (kind == FrameKind::Plumbing && isOneOf(function, {"to", "cuda", "backward"}))
        kind = FrameKind::Library;
    } else if (!hasPython_ && located && !isNativeLibrary(file, function)) {
      kind = FrameKind::Own;
    } else {
      const bool telling = (file.empty() && isOperator(function)) ||
                           (!hasPython_ && startsWithAny(function, {"torch::nn::", "torch::optim::"}));
      kind = telling ? FrameKind::Library : FrameKind::Plumbing;
    }
    for (const std::string& pattern : ownPaths) {
      const bool excludes = pattern.starts_with('-');
      if (!located || !matchesPath(file, withForwardSlashes(pattern.substr(excludes)))) continue;
      kind = excludes ? std::max(kind, FrameKind::Library) : FrameKind::Own;
    }
  }
  findSites();
}

void Sites::findSites() {
  // The innermost frame of the highest rank wins.
  enum Rank : std::uint8_t { Unnamed, NativeLine, Backward, PythonLine, OwnLine };
  std::vector<Rank> ranks(kinds_.size(), Unnamed);
  for (FrameId frame{1}; frame < ranks.size(); ++frame) {
    const bool located = hasFile(frame) && stacks_.frame(frame).line > 0;
    if (kinds_[frame] == FrameKind::Own) {
      ranks[frame] = OwnLine;
    } else if (located && python_[frame]) {
      ranks[frame] = PythonLine;
    } else if (frame == BackwardPass || contains(stacks_.function(frame), "autograd::Engine::")) {
      ranks[frame] = Backward;
    } else if (StackTable::isPlaceholder(frame) || kinds_[frame] == FrameKind::Library ||
               (located && !containsAny(path(frame), {"sysdeps/", "nptl/", "csu/"}))) {
      ranks[frame] = NativeLine;
    }
  }
  sites_ = stacks_.derive<SiteId>(NoStack, [&](SiteId outer, StackId stack) -> SiteId {
    const FrameId frame = stacks_.innermost(stack);
    if (ranks[frame] < ranks[outer]) return outer;
    return ranks[frame] == Backward ? SiteId{BackwardPass} : frame;
  });
}

std::vector<FrameId> Sites::fold(StackId stack, Fold fold) const {
  std::vector<FrameId> frames = stacks_.frames(stack);
  if (fold == Fold::Nothing) return frames;
  const bool ownOnly = fold == Fold::OwnCode && kinds_[of(stack)] == FrameKind::Own;
  std::erase_if(frames, [&](FrameId frame) {
    return frame != of(stack) &&
           (ownOnly ? kinds_[frame] != FrameKind::Own : kinds_[frame] == FrameKind::Plumbing);
  });
  if (frames.empty()) frames.push_back(of(stack));
  return frames;
}

std::vector<FrameId> Sites::beneathSite(StackId stack) const {
  std::vector<FrameId> frames = fold(stack, Fold::NoPlumbing);
  frames.erase(std::ranges::find(frames, of(stack)), frames.end());
  return frames;
}

bool Sites::hasFile(FrameId frame) const {
  return !isOneOf(stacks_.file(frame), {"", "??"});
}

std::string Sites::path(FrameId frame) const {
  return withForwardSlashes(stacks_.file(frame));
}

std::string Sites::location(FrameId frame) const {
  if (!hasFile(frame)) return std::string(stacks_.function(frame));
  const int line = stacks_.frame(frame).line;
  return line > 0 ? fmt::format("{}:{}", stacks_.file(frame), line) : std::string(stacks_.file(frame));
}

std::string Sites::label(FrameId frame) const {
  std::string_view function = stacks_.function(frame);
  // A C++ signature can run to thousands of characters.
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  if (function.starts_with(kUnnamed)) function.remove_prefix(kUnnamed.size());
  if (kinds_[frame] == FrameKind::Own && !python_[frame])
    function = function.substr(0, function.find('(', 1));
  std::string name = fmt::format("{:.120}{}", function, function.size() > 120 ? "…" : "");
  if (!hasFile(frame) || stacks_.frame(frame).line == 0) return name;
  return fmt::format("{}:{} ({})", baseName(stacks_.file(frame)), stacks_.frame(frame).line, name);
}

std::uint32_t Sites::fingerprint(FrameId frame) const {
  // Multiples of the golden ratio keep the lines of one file far apart.
  constexpr std::uint32_t kGoldenRatio = 0x9e3779b9;
  const std::string_view name = hasFile(frame) ? baseName(stacks_.file(frame)) : stacks_.function(frame);
  const std::uint32_t ofName = crc32_z(0, reinterpret_cast<const Bytef*>(name.data()), name.size());
  return ofName + (kGoldenRatio * static_cast<std::uint32_t>(stacks_.frame(frame).line));
}

bool Sites::isOtherLibrary(FrameId frame) const {
  const std::string file = path(frame);
  return isPython(frame) && isInstalled(file) && withinTorch(file).empty();
}

}  // namespace tidemark
