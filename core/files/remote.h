#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/descriptor.h"
#include "core/base/progress.h"

namespace tidemark {

/// "gpu7:runs/job.tidemark", as scp reads it.
struct RemotePath {
  std::string host;
  std::string path;

  /// Empty for any other text, and for the name of a file that is here.
  static std::optional<RemotePath> of(const std::string& text);
};

/// As one word of a shell's.
std::string shellWord(std::string_view text);

/// A script that runs under `sh` on another machine, through the user's own ssh and its config. It is ended
/// when this is destroyed. Throws InputError.
class RemoteCommand {
 public:
  RemoteCommand(std::string host, const std::string& script);
  RemoteCommand(const RemoteCommand&) = delete;
  ~RemoteCommand();

  /// Its output; 0 at the end. It throws Cancelled while it waits.
  std::size_t read(std::span<char> out, Progress& progress);
  const Descriptor& output() const { return output_; }
  void closeInput() { input_ = Descriptor(); }
  /// Waits for it, and says what went wrong; empty if nothing did.
  std::string finish();

 private:
  std::string host_;
  Descriptor input_;
  Descriptor output_;
  std::unique_ptr<FILE, int (*)(FILE*)> messages_;
  pid_t process_ = 0;
};

/// All that a script prints. Throws InputError if it fails.
std::string outputOf(const std::string& host, const std::string& script, Progress& progress);

}  // namespace tidemark
