#include "core/live/remote_attach.h"

#include <fmt/format.h>
#include <poll.h>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/files/output_file.h"
#include "core/files/remote.h"
#include "core/live/process/signals.h"

namespace tidemark::live {
namespace {

/// `pip install --user` puts it there, and ssh's own PATH lacks that.
constexpr std::string_view kTidemark = R"(PATH=$PATH:$HOME/.local/bin exec tidemark)";

std::string scriptFor(pid_t pid, const RecordingOptions& options, std::optional<double> seconds) {
  // The end of its input is the request to detach, so that the last of the recording still arrives.
  std::string script = fmt::format(
      "exec 3<&0; (read -r line <&3; kill $$) >/dev/null 2>&1 & {} attach {} -o -", kTidemark, pid);
  if (seconds) script += fmt::format(" --seconds {}", *seconds);
  if (options.stacks != Request::Stacks::ByLanguage)
    script += options.stacks == Request::Stacks::All ? " --stacks all" : " --stacks python";
  if (options.steps.first != 0 || options.steps.last != StepWindow().last)
    script += fmt::format(" --steps {}:{}", options.steps.first,
                          options.steps.last == StepWindow().last ? "" : std::to_string(options.steps.last));
  return script;
}

}  // namespace

bool attachOnHost(const std::string& host, pid_t pid, const RecordingOptions& options,
                  std::optional<double> seconds) {
  if (options.logPeaks || options.reportEvery > 0)
    throw InputError("--log-peaks and --report-every need a recorder on the trainer's machine.");
  checkRecordingOutput(options.output);
  const Signals signals;
  RemoteCommand command(host, scriptFor(pid, options, seconds));
  OutputFile file({options.output, Output::Kind::Recording});
  const Bytes most = options.maxSize.value_or(8 * kDefaultMaxSize);
  Progress progress;
  std::string buffer(256 * kKiB, '\0');
  Bytes written = 0;
  for (bool isStopping = false;;) {
    std::array<pollfd, 2> ready{
        {{command.output().number(), POLLIN, 0}, {signals.input.number(), POLLIN, 0}}};
    poll(ready.data(), ready.size(), -1);
    const auto signal = signals.next();
    if (!isStopping && (written > most || (signal && signal->ssi_signo != SIGCHLD))) {
      if (written > most)
        options.tell(fmt::format("Detaching at {}: only a recorder on {} itself can thin a long run.",
                                 formatBytes(most), host));
      isStopping = true;
      command.closeInput();
      signals.obeyAfterGrace();
    }
    if (ready[0].revents == 0) continue;
    const std::size_t got = command.read(buffer, progress);
    if (got == 0) break;
    file.write(std::string_view(buffer).substr(0, got));
    file.flush();
    if (std::exchange(written, written + static_cast<Bytes>(got)) > 0) continue;
    file.commit();
    options.started(options.output);
  }
  const std::string problem = command.finish();
  if (written == 0) throw InputError(fmt::format("Nothing was recorded: {}.", problem));
  options.tell(fmt::format("{} has the {} that arrived from {}{}.", options.output.string(),
                           formatBytes(written), host, problem.empty() ? "" : ", before " + problem));
  return problem.empty();
}

std::string trainersOnHost(const std::string& host, Progress& progress) {
  return outputOf(host, fmt::format("{} attach", kTidemark), progress);
}

}  // namespace tidemark::live
