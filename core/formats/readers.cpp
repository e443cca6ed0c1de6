#include "core/formats/readers.h"

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/formats/snapshot_reader.h"

namespace tidemark {
namespace {

using namespace std::string_view_literals;

std::string whyUnreadable(std::string_view start) {
  if (start.empty()) return "the file is empty";
  for (const auto& [magic, name] : {std::pair{"\xfd\x37zXZ"sv, "xz"},
                                    {"BZh", "bzip2"},
                                    {"\x28\xb5\x2f\xfd", "zstd"},
                                    {"\x04\x22\x4d\x18", "lz4"}}) {
    if (start.starts_with(magic)) return fmt::format("it is compressed with {}; unpack it first", name);
  }
  if (start.starts_with("\x1f\x8b")) return "it is gzipped twice; unpack it once first";
  if (start.starts_with("PK\x03\x04")) {
    return "it is a zip archive, such as torch.save writes; unpack it, or save the snapshot with "
           "torch.cuda.memory._dump_snapshot";
  }
  if (start.size() > 262 && start.substr(257, 5) == "ustar") return "it is a tar archive; unpack it first";
  if (start.starts_with("version https://git-lfs"))
    return "it is a Git LFS pointer; run 'git lfs pull' to get the file";
  if (startsWithAny(start, {"\xff\xfe", "\xc2\x80", "\xef\xbf\xbd"})) {
    return "it was saved as text, which destroys a pickle; copy it again as a binary file";
  }
  if (startsWithAny(start, {"(dp", "(lp", "}q", "]q"}))
    return "it uses pickle protocol 0 or 1; save it with protocol 2 or later";
  const std::string_view text =
      start.substr(std::min(start.find_first_not_of(" \t\r\n\xef\xbb\xbf"), start.size()));
  std::string_view kind = "not a pickle";
  if (startsWithAny(text, {"{", "["})) kind = "JSON";
  if (text.starts_with("<")) kind = "an HTML page";
  return fmt::format("it is {}; Tidemark reads the pickle that torch.cuda.memory._dump_snapshot writes",
                     kind);
}

}  // namespace

Trace readByContent(Input& input) {
  const std::string_view start = input.peek(512);
  if (!start.starts_with('\x80')) throw InputError(whyUnreadable(start));
  return readSnapshot(input);
}

}  // namespace tidemark
