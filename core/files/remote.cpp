#include "core/files/remote.h"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <regex>

#include "core/base/errors.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): only glibc declares it

namespace tidemark {
namespace {

/// ssh puts the name into a ProxyCommand, so it may hold nothing that a shell would act on.
bool isHostName(const std::string& text) {
  static const std::regex kName(R"((\w[\w.-]*@)?\w[\w.-]+)");
  return text.size() < 256 && std::regex_match(text, kName);
}

/// The end to read, and the end to write.
std::pair<Descriptor, Descriptor> makePipe() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace

std::optional<RemotePath> RemotePath::of(const std::string& text) {
  const std::size_t colon = text.find(':');
  std::error_code missing;
  if (colon == std::string::npos || !isHostName(text.substr(0, colon)) ||
      text.substr(colon).starts_with("://") ||
      std::filesystem::exists(*std::filesystem::path(text).begin(), missing))
    return std::nullopt;
  return RemotePath{text.substr(0, colon), text.substr(colon + 1)};
}

std::string shellWord(std::string_view text) {
  return "'" + boost::replace_all_copy(std::string(text), "'", R"('\'')") + "'";
}

RemoteCommand::RemoteCommand(std::string host, const std::string& script)
    : host_(std::move(host)), messages_(std::tmpfile(), std::fclose) {
  if (!isHostName(host_)) throw InputError(fmt::format("'{}' is not the name of a host", host_));
  if (!messages_) throw std::system_error(errno, std::generic_category(), "cannot make a temporary file");
  auto [itsInput, input] = makePipe();
  auto [output, itsOutput] = makePipe();
  input_ = std::move(input);
  output_ = std::move(output);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, itsInput.number(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, itsOutput.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, fileno(messages_.get()), STDERR_FILENO);
  // The user's own shell there may be of any kind. A link that goes silent is given up after a minute.
  std::vector<std::string> words{
      "ssh", "-T", "-o", "ServerAliveInterval=20", "--", host_, "sh -c " + shellWord(script)};
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  const int error = posix_spawnp(&process_, "ssh", &files, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw InputError("ssh cannot be started: " + std::generic_category().message(error));
}

RemoteCommand::~RemoteCommand() {
  if (process_ == 0) return;
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

std::size_t RemoteCommand::read(std::span<char> out, Progress& progress) {
  pollfd ready{output_.number(), POLLIN, 0};
  for (progress.report(0); poll(&ready, 1, 50) <= 0;) progress.report(0);
  return std::max<ssize_t>(::read(output_.number(), out.data(), out.size()), 0);
}

std::string RemoteCommand::finish() {
  constexpr int kSshFailed = 255;
  closeInput();
  int status = 0;
  waitpid(std::exchange(process_, 0), &status, 0);
  if (status == 0) return {};
  std::string said(2000, '\0');
  said.resize(std::max<ssize_t>(pread(fileno(messages_.get()), said.data(), said.size(), 0), 0));
  boost::trim_if(said, boost::is_any_of(" .\r\n"));
  boost::erase_all(said, "\r");
  boost::replace_all(said, "\n", " ");
  const bool lost = !WIFEXITED(status) || WEXITSTATUS(status) == kSshFailed;
  if (!lost) return fmt::format("{} says: {}", host_, said);
  return fmt::format("the connection to {} failed or was dropped{}", host_,
                     said.empty() ? "" : " (" + said + ")");
}

std::string outputOf(const std::string& host, const std::string& script, Progress& progress) {
  constexpr std::size_t kMost = std::size_t{4} << 20;
  RemoteCommand command(host, script);
  std::string text(kMost, '\0');
  std::size_t size = 0;
  for (std::size_t got = 1; got > 0; size += got) {
    if (size == kMost) return text;
    got = command.read(std::span(text).subspan(size), progress);
  }
  if (const std::string problem = command.finish(); !problem.empty()) throw InputError(problem);
  text.resize(size);
  return text;
}

}  // namespace tidemark
