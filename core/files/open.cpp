#include "core/files/open.h"

#include <fmt/format.h>

#include "core/files/bundle.h"
#include "core/files/readers.h"
#include "core/files/remote.h"
#include "core/formats/recorded/reader.h"
#include "core/model/builder/builder.h"
#include "core/model/limits.h"
#include "core/wire/chunks.h"

namespace tidemark {
namespace {

namespace fs = std::filesystem;
using Opened = std::shared_ptr<const Recording>;

/// Takes off one layer of packing after another, down to a recording.
// NOLINTBEGIN(misc-no-recursion): kMostLayers deep
struct Opener {
  static constexpr int kMostLayers = 4;

  Progress& progress;
  bool allSteps = false;
  /// Where several recordings are offered. If it is empty, they are refused.
  fs::path path;
  Provenance provenance;
  /// Why the end of the input is missing, if it is.
  std::string interruption;
  int layers = 0;

  Opened read(Input& input) const {
    limits::check(layers, kMostLayers, "layers of packing");
    const std::string_view start = input.peek(512);
    if (isCompressed(start) || isArchive(start)) return readPacked(input);
    try {
      Trace trace =
          live::isTidemarkFile(start) ? live::readRecorded(input, allSteps) : readByContent(input, allSteps);
      if (trace.ranks.empty()) return build(std::move(trace));
      Bundle bundle;
      for (Trace& rank : trace.ranks) {
        const std::string name = rank.name;
        bundle[name] = [recording = build(std::move(rank))](Progress&, bool) { return recording; };
      }
      return offer(std::move(bundle));
    } catch (const std::bad_alloc&) {
      throw InputError("there is not enough memory to read it");
    }
  }

  Opened build(Trace trace) const {
    if (!interruption.empty()) trace.notes.add(Loss::Events, "Not all has arrived: " + interruption + ".");
    const auto recording = std::make_shared<Recording>(buildRecording(std::move(trace), progress));
    recording->provenance = provenance;
    return recording;
  }

  Opened readPacked(Input& input) const {
    const bool isOneFile = isCompressed(input.peek(512));
    ArchiveReader archive(input);
    const std::optional<std::string> first = archive.next();
    if (isOneFile) return readCurrent(archive, input, first.has_value());
    // torch.save() writes a zip whose first file is the pickle. The rest are tensors.
    constexpr std::string_view kSavedPickle = "/data.pkl";
    if (first && first->ends_with(kSavedPickle)) {
      Opened recording = readCurrent(archive, input, true);
      while (const std::optional<std::string> name = archive.next()) {
        if (name->ends_with(kSavedPickle))
          throw InputError("it has several files named data.pkl; unpack it first");
      }
      return recording;
    }
    if (path.empty()) refuseSeveral();
    const std::vector<UnpackedFile> files = unpack(archive, first);
    input.verifyChecksum();
    return readAmong(files, archive.isCutShort() ? "the archive is cut short" : "");
  }

  Opened readCurrent(ArchiveReader& archive, Input& input, bool exists) const {
    Input unpacked(input, [&](std::span<char> out) { return exists ? archive.read(out) : 0; });
    Opener inner = *this;
    ++inner.layers;
    return inner.read(unpacked);
  }

  Opened readRemote(const RemotePath& remote) const {
    std::string_view there = remote.path;
    if (there.starts_with("~/") || there == "~") there.remove_prefix(std::min<std::size_t>(there.size(), 2));
    // As here, a link to a file is followed and one to a folder is not.
    // tar's status is 1 if a file grew meanwhile, as one does that is being recorded.
    constexpr std::string_view kScript =
        R"sh(ls -d "$p" >/dev/null || exit 2; )sh"
        R"sh(if [ -d "$p" ]; then cd "$p" || exit 2; find . -exec test -f {} \; -print0 | tar --null -chf - -T -; )sh"
        R"sh(else tar -C "$(dirname "$p")" -chf - "./$(basename "$p")"; fi; [ $? -le 1 ])sh";
    RemoteCommand command(
        remote.host,
        fmt::format("p={}; {}", shellWord((there.starts_with('/') ? "" : "./") + std::string(there)),
                    kScript));
    Input stream([&](std::span<char> out) { return command.read(out, progress); }, 0, progress);
    std::vector<UnpackedFile> files;
    if (isArchive(stream.peek(512))) {
      ArchiveReader archive(stream);
      files = unpack(archive, archive.next());
    } else if (!stream.peek(1).empty() && stream.peek(1).front() != '\0') {
      throw InputError(
          fmt::format("the shell on {} prints something when it starts, which also stops scp", remote.host));
    }
    for (std::string_view rest; !(rest = stream.peek(1)).empty();) stream.skip(rest.size());
    const std::string problem = command.finish();
    if (files.empty() && !problem.empty()) throw InputError(problem);
    // It goes into a note, and so into reports, which name no host.
    return readAmong(files,
                     problem.empty() ? "" : "the connection was dropped, or a file there could not be read");
  }

  Opened readAmong(const std::vector<UnpackedFile>& files, const std::string& whyCut) const {
    if (files.empty()) throw InputError("it holds no files");
    Bundle bundle;
    for (const UnpackedFile& file : files) {
      // Each file is told of a cut, since others may be missing altogether.
      bundle[file.name] = [file, within = files.size() == 1 ? path : fs::path(), provenance = provenance,
                           whyCut, layers = layers](Progress& itsProgress, bool all) {
        Input input = file.open(itsProgress);
        try {
          return Opener{itsProgress, all, within, provenance, whyCut, layers + 1}.read(input);
        } catch (const HoldsSeveral&) {
          throw;
        } catch (const InputError& error) {
          throw InputError(whyCut.empty() ? error.what() : fmt::format("{}; {}", whyCut, error.what()));
        }
      };
    }
    // A check must not pass on the ranks that happened to arrive.
    if (!whyCut.empty() && files.size() > 1)
      bundle["the rest.tidemark"] = [whyCut](Progress&, bool) -> Opened { throw InputError(whyCut); };
    return offer(std::move(bundle));
  }

  Opened offer(Bundle bundle) const {
    if (bundle.size() == 1) return bundle.begin()->second(progress, allSteps);
    if (path.empty()) refuseSeveral();
    const std::string message = fmt::format("{} holds {} files. Name one, such as {}.", path.string(),
                                            bundle.size(), (path / bundle.begin()->first).string());
    keepBundle(path, std::move(bundle));
    throw HoldsSeveral(message);
  }

  [[noreturn]] static void refuseSeveral() {
    throw InputError("it is an archive or a list of recordings; open it by itself");
  }
};
// NOLINTEND(misc-no-recursion)

Opened openWhole(const fs::path& path, Progress& progress, bool allSteps, bool mayHoldSeveral) {
  Opener opener{progress, allSteps, mayHoldSeveral ? path : fs::path()};
  if (const std::optional<RemotePath> remote = RemotePath::of(path.string()))
    return opener.readRemote(*remote);
  Input input(path, progress);
  opener.provenance = input.provenance();
  return opener.read(input);
}

/// Null unless `path` is that of a file within another.
Opened openWithin(const fs::path& path, Progress& progress, bool allSteps) {
  std::error_code missing;
  for (fs::path outer = path.parent_path(); outer.has_relative_path() && !fs::is_directory(outer, missing);
       outer = outer.parent_path()) {
    try {
      if (!keptBundle(outer) && fs::is_regular_file(outer, missing))
        openWhole(outer, progress, allSteps, true);
    } catch (const HoldsSeveral&) {  // NOLINT(bugprone-empty-catch): now it is kept
    }
    if (const auto bundle = keptBundle(outer)) {
      const auto entry = bundle->find(path.lexically_relative(outer).string());
      if (entry != bundle->end()) return entry->second(progress, allSteps);
    }
  }
  return nullptr;
}

Opened openPath(const fs::path& path, Progress& progress, bool allSteps, bool mayHoldSeveral) {
  try {
    if (Opened within = openWithin(path, progress, allSteps)) return within;
    keepBundle(path, {});
    return openWhole(path, progress, allSteps, mayHoldSeveral);
  } catch (const HoldsSeveral&) {
    throw;
  } catch (const InputError& error) {
    throw RecordingError(fmt::format("Cannot open {}: ", path == "-" ? "standard input" : path.string()),
                         error.what());
  }
}

}  // namespace

Opened openRecording(const fs::path& path, Progress& progress, bool allSteps) {
  return openPath(path, progress, allSteps, true);
}

Opened openMember(const fs::path& path, Progress& progress) {
  return openPath(path, progress, false, false);
}

Opened parseRecording(std::string_view bytes, Progress& progress) {
  Input input(bytes, progress);
  return Opener{.progress = progress, .provenance = input.provenance()}.read(input);
}

std::vector<fs::path> recordingsWithin(const fs::path& path) {
  std::vector<fs::path> paths;
  if (const auto bundle = keptBundle(path)) {
    for (const std::string& name : *bundle | std::views::keys) paths.push_back(path / name);
  }
  return paths;
}

}  // namespace tidemark
