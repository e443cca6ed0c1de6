#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>

namespace tidemark {

/// Writes beside its target and takes its place on commit(), so that a failure leaves an old file whole.
/// "-", a pipe or a device is written directly. Throws InputError.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  std::FILE* file_ = nullptr;
};

/// Throws InputError if writing `output` would replace `input`.
void refuseToOverwrite(const std::filesystem::path& input, const std::filesystem::path& output);

}  // namespace tidemark
