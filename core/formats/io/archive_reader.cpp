#include "core/formats/io/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include "core/base/text.h"
#include "core/model/limits.h"

namespace tidemark {

bool isCompressed(std::string_view start) {
  return startsWithAny(start, {"\x1f\x8b", "\xfd\x37zXZ", "\x28\xb5\x2f\xfd"}) ||
         (start.starts_with("BZh") &&
          start.substr(std::min<std::size_t>(start.size(), 4)).starts_with("1AY&SY"));
}

bool isArchive(std::string_view start) {
  return start.starts_with("PK\x03\x04") || (start.size() > 262 && start.substr(257, 5) == "ustar");
}

ArchiveReader::ArchiveReader(Input& packed)
    : packed_(packed), archive_(archive_read_new(), archive_read_free) {
  if (!archive_) throw std::bad_alloc();
  // Only these, since others would start a program to do the work.
  if (isCompressed(packed.peek(512))) {
    for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_xz,
                               archive_read_support_filter_bzip2, archive_read_support_filter_zstd,
                               archive_read_support_format_raw, archive_read_support_format_empty})
      support(archive_.get());
  } else {
    archive_read_support_format_zip_streamable(archive_.get());
    archive_read_support_format_tar(archive_.get());
  }
  const auto lend = [](archive*, void* context, const void** bytes) -> la_ssize_t {
    ArchiveReader& reader = *static_cast<ArchiveReader*>(context);
    try {
      reader.packed_.skip(std::exchange(reader.lent_, 0));
      const std::string_view more = reader.packed_.peek(1);
      *bytes = more.data();
      return static_cast<la_ssize_t>(reader.lent_ = more.size());
    } catch (...) {
      reader.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  };
  check(archive_read_open(archive_.get(), this, nullptr, lend, nullptr));
}

bool ArchiveReader::check(std::int64_t status) {
  if (failure_) std::rethrow_exception(failure_);
  if (status >= 0) return true;
  const std::string_view message =
      archive_error_string(archive_.get()) ? archive_error_string(archive_.get()) : "no cause is given";
  cutShort_ = containsAny(message, {"runcated", "No progress is possible"});
  if (!cutShort_) throw InputError(fmt::format("it cannot be unpacked ({})", message));
  return false;
}

std::optional<std::string> ArchiveReader::next() {
  archive_entry* entry = nullptr;
  while (!cutShort_) {
    const int status = archive_read_next_header(archive_.get(), &entry);
    // It warns of a name that the locale lacks letters for.
    if (status == ARCHIVE_EOF || (status != ARCHIVE_WARN && !check(status))) break;
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry)) continue;
    const char* name = archive_entry_pathname(entry);
    return name ? name : "";
  }
  return std::nullopt;
}

std::size_t ArchiveReader::read(std::span<char> out) {
  const la_ssize_t made = cutShort_ ? 0 : archive_read_data(archive_.get(), out.data(), out.size());
  if (!check(made)) return 0;
  limits::check(unpacked_ += made, limits::kUnpackedBytes, "bytes unpacked");
  // These pack a recording several times as well as gzip does.
  if (unpacked_ > limits::kAnyRatioBytes)
    limits::check(unpacked_ / (packed_.position() + lent_ + 1), 10 * limits::kPackingRatio,
                  "bytes unpacked from each byte");
  return made;
}

}  // namespace tidemark
