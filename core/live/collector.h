#pragma once

#include "core/live/processes.h"
#include "core/live/transcript.h"

namespace tidemark::live {

/// Records one process, on a thread of its own, until either side ends it.
class Collector {
 public:
  /// Waits a little for the process to end, and says whether it failed.
  using Crashed = std::function<bool()>;

  Collector(Descriptor socket, LocalProcess process, const RecordingOptions& options, Target target,
            Crashed crashed = {});
  Collector(const Collector&) = delete;
  /// Detaches, and waits until the file is whole.
  ~Collector();

  void detach() { detaching_ = true; }
  bool finished() const { return finished_; }
  /// False if the agent turned the request down. Ask once it has finished.
  bool accepted() const { return accepted_; }
  bool wroteAll() const { return wroteAll_; }

 private:
  void run(const Crashed& crashed);
  void collect(Ring& ring, Transcript& transcript);
  void drain(Ring& ring, Transcript& transcript);

  Descriptor socket_;
  LocalProcess process_;
  const RecordingOptions& options_;
  Target target_;
  Decoder decoder_;
  std::string bytes_;
  std::atomic<bool> detaching_ = false;
  std::atomic<bool> accepted_ = false;
  std::atomic<bool> wroteAll_ = false;
  std::atomic<bool> finished_ = false;
  std::jthread thread_;
};

}  // namespace tidemark::live
