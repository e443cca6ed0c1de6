#pragma once

#include "core/formats/symbolizer.h"
#include "core/live/record_writer.h"
#include "core/live/step_counter.h"
#include "core/live/step_reports.h"

namespace tidemark::live {

/// Where one process is recorded, and how messages name it.
struct Target {
  std::filesystem::path path;
  /// "rank3" or "pid123".
  std::string who;
  int rank = 0;
};

/// Makes a file of one agent's records: names native frames, counts steps, and keeps the steps asked for.
class Transcript {
 public:
  Transcript(const RecordingOptions& options, Target target);

  void add(const Record& record);
  /// A record of the collector's own, at the time of the agent's last.
  template <class Typed>
  void add(const Typed& typed, std::string_view text = {}) {
    add(Record(typed, now_, text));
  }
  void flush();
  /// Closes the file, tells the user about it, and returns whether all was written.
  bool finish(bool crashed);

  /// False once the steps are over, the disk is full, or the process turns out to be a DataLoader worker.
  bool wantsMore() const { return stage_ != Stage::Over && !isWorker_ && !writer_.error(); }
  bool usesGpu() const { return usesGpu_; }

 private:
  enum class Stage : std::uint8_t { Waiting, Writing, Over };

  void nameFrame(const Record& record);
  void startWriting();
  void startStep(Field step);
  void endStep(Field step);

  const RecordingOptions& options_;
  Target target_;
  StepReports reports_;
  RecordWriter writer_;
  Ledger ledger_;
  StepCounter steps_;
  Symbolizer symbolizer_;
  Stage stage_ = Stage::Waiting;
  Field now_ = 0;
  Field events_ = 0;
  bool usesGpu_ = false;
  bool isWorker_ = false;
};

}  // namespace tidemark::live
