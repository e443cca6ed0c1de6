#pragma once

#include "core/live/process/processes.h"
#include "core/live/store/transcript.h"
#include "core/wire/record_codec.h"

namespace tidemark::live {

/// Records one process, on a thread of its own, until either side ends it.
class Collector {
 public:
  /// Any of these is called on the collector's thread.
  struct Callbacks {
    ChooseTarget chooseTarget;
    /// Waits a little for the process to end, and says whether it failed.
    std::function<bool()> crashed = [] { return false; };
    /// With nothing if the agent turned the request down.
    std::function<void(const std::optional<Outcome>&)> ended;
  };

  Collector(Descriptor socket, LocalProcess process, const RecordingOptions& options, Callbacks callbacks);
  Collector(const Collector&) = delete;
  /// Detaches, and waits until the file is whole.
  ~Collector();

  void detach() { detaching_ = true; }
  bool finished() const { return finished_; }

 private:
  std::optional<Outcome> run();
  void collect(Ring& ring, Transcript& transcript);
  void drain(Ring& ring, Transcript& transcript);

  Descriptor socket_;
  LocalProcess process_;
  const RecordingOptions& options_;
  Callbacks callbacks_;
  Decoder decoder_;
  std::string bytes_;
  std::atomic<bool> detaching_ = false;
  std::atomic<bool> finished_ = false;
  std::jthread thread_;
};

}  // namespace tidemark::live
