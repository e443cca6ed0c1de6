#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/base/descriptor.h"
#include "core/base/provenance.h"

/// Every file that Tidemark writes goes through here, and so keeps to one rule:
/// - A file that a recorder is writing, or that the output is made from, is never replaced.
/// - A .tidemark file replaces only another.
/// - Any other output replaces no recording, unless that is Tidemark's own export of the same kind.
namespace tidemark {

/// How Tidemark's own Perfetto exports are recognised.
constexpr std::string_view kPerfettoExportStart =
    "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{\"ph\":\"M\"";

struct Output {
  enum class Kind : std::uint8_t { Other, Recording, SnapshotExport, PerfettoExport };

  /// "-" is standard output.
  std::filesystem::path path;
  Kind kind = Kind::Other;
  /// Nobody may read the output who may not read this.
  Provenance source;
};

/// Where an output of this name really goes: a link stays a link, and the file behind it is written.
std::filesystem::path behindLinks(std::filesystem::path path);

/// Throws InputError if the output could not be written now.
void checkOutput(const Output& output);

/// Writes beside its target and takes its place on commit(), so that a failure leaves an old file whole.
/// "-", a pipe or a device is written directly. It holds a lock on the file until it is destroyed, which
/// tells others that more may come. Throws InputError.
class OutputFile {
 public:
  explicit OutputFile(Output output);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void flush();
  /// Writing may go on afterwards. `predecessor` is an earlier version, which is replaced despite its lock.
  void commit(const OutputFile* predecessor = nullptr);
  /// Gives a committed file another name.
  void moveTo(const std::filesystem::path& path);

  bool isStream() const { return isStream_; }
  /// False once a committed file has been deleted, moved or replaced.
  bool isInPlace() const { return isStream_ || file_.isAt(output_.path); }
  /// It can be read too, unless it is a stream.
  const Descriptor& descriptor() const { return file_; }

 private:
  Output output_;
  std::filesystem::path temporary_;
  Descriptor file_;
  bool isStream_;
  std::string unwritten_;
};

/// Renames a file that nobody is writing. Throws InputError.
void moveFile(const std::filesystem::path& from, const Output& to);

/// Whether a recorder is still writing this file.
bool isBeingRecorded(const std::filesystem::path& path);
bool isBeingRecorded(const Descriptor& file);

}  // namespace tidemark
