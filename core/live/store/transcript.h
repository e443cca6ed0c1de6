#pragma once

#include "core/formats/symbols/symbolizer.h"
#include "core/live/store/record_writer.h"
#include "core/live/store/step_counter.h"
#include "core/live/store/step_reports.h"

namespace tidemark::live {

/// Where one process is recorded, and how reports name it.
struct Target {
  std::filesystem::path path;
  /// "rank3" or "pid123".
  std::string who;
};
/// Is asked before a file is started, and again whenever the process turns out to have another rank.
using ChooseTarget = std::function<Target(std::optional<Rank>)>;

/// What became of one process's recording.
struct Outcome {
  /// Empty if it has no file.
  std::filesystem::path path;
  std::optional<Rank> rank;
  std::int64_t events = 0;
  bool ranSteps = false;
  bool isDataLoaderWorker = false;
  bool wroteAll = false;

  /// "Recorded 1,200 events in run.tidemark".
  std::string describe() const;
};

/// Makes a file of one agent's records: names native frames, counts steps, and keeps the ranks and steps that
/// were asked for.
class Transcript {
 public:
  Transcript(const RecordingOptions& options, ChooseTarget chooseTarget);

  void add(const Record& record);
  /// A record of the collector's own, at the time of the agent's last.
  template <class Typed>
  void add(const Typed& typed, std::string_view text = {}) {
    add(Record(typed, now_, text));
  }
  void flush();
  /// Closes the file, and tells the user if it could not be written.
  Outcome finish(bool crashed);

  /// False once the steps are over, the disk is full, or the process turns out not to be wanted.
  bool wantsMore() const { return stage_ < Stage::Over && !(writer_ && writer_->failed()); }
  /// The PCI address of each GPU that the process has used, by device.
  const std::map<Field, std::string>& cardsInUse() const { return cardsInUse_; }

 private:
  enum class Stage : std::uint8_t { Waiting, Writing, Over, Unwanted };

  bool wantsRank() const;
  void learnRank(const Rank& rank);
  void useDevice(Field device);
  void nameFrame(const Record& record);
  void startIfDue();
  void startWriting();
  void startStep(Field step);
  void endStep(Field step);
  void report(const std::string& occasion);

  const RecordingOptions& options_;
  ChooseTarget chooseTarget_;
  Target target_;
  StepReports reports_;
  /// From the first chunk on.
  std::optional<RecordWriter> writer_;
  Ledger ledger_;
  StepCounter steps_;
  Symbolizer symbolizer_;
  Stage stage_ = Stage::Waiting;
  Outcome outcome_;
  Field now_ = 0;
  bool hasProcess_ = false;
  bool skippedEvents_ = false;
  std::map<Field, std::string> cards_;
  Field gpusInUse_ = 0;
  std::map<Field, std::string> cardsInUse_;
};

}  // namespace tidemark::live
