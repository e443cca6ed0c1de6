#include "core/live/store/transcript.h"

#include <boost/core/demangle.hpp>
#include <fmt/format.h>

#include "core/base/text.h"

namespace tidemark::live {

std::string Outcome::describe() const {
  return fmt::format("Recorded {} in {}", countOf(events, "event"),
                     path == "-" ? "standard output" : path.string());
}

Transcript::Transcript(const RecordingOptions& options, ChooseTarget chooseTarget)
    : options_(options),
      chooseTarget_(std::move(chooseTarget)),
      reports_(options),
      ledger_([this](const Record& record) {
        const bool isEvent = record.kind >= Kind::Alloc && record.kind <= Kind::Oom;
        if (stage_ != Stage::Writing) {
          skippedEvents_ |= isEvent;
          return;
        }
        writer_->add(record);
        outcome_.events += isEvent;
      }) {}

void Transcript::add(const Record& record) {
  if (stage_ >= Stage::Over) return;
  now_ = record.time;
  if (steps_.add(record)) startStep(*steps_.step());
  switch (record.kind) {
    case Kind::Step:
    case Kind::HasOptimizer: return;
    case Kind::NativeFrame:
    case Kind::NodeFrame: return nameFrame(record);
    case Kind::Rank: return learnRank(record.as<Rank>());
    case Kind::Card:
      cards_[record.as<Card>().device] = record.text;
      if (gpusInUse_ & gpuBit(record.as<Card>().device)) useDevice(record.as<Card>().device);
      return;
    case Kind::Frame:
      if (record.texts().second == "_worker_loop" &&
          record.texts().first.ends_with("data/_utils/worker.py")) {
        outcome_.isDataLoaderWorker = true;
        stage_ = Stage::Unwanted;
      }
      break;
    case Kind::Alloc:
    case Kind::OlderSegment:
      if (const Field device = record.fields[0]; (gpuBit(device) & ~gpusInUse_) != 0) useDevice(device);
      break;
    case Kind::Note:
      if (record.as<Note>().urgent) options_.tell(record.text);
      break;
    default: break;
  }
  ledger_.add(record);
  if (record.kind == Kind::Process) {
    hasProcess_ = true;
    startIfDue();
  }
  if (stage_ == Stage::Writing && writer_->chunkIsFull()) flush();
}

/// A process without a rank counts as rank 0.
bool Transcript::wantsRank() const {
  return options_.ranks.empty() ||
         options_.ranks.contains(static_cast<int>(outcome_.rank.value_or(Rank()).rank));
}

void Transcript::learnRank(const Rank& rank) {
  if (std::exchange(outcome_.rank, rank) == rank) return;
  ledger_.add(Record(rank, now_));
  if (stage_ == Stage::Waiting) return startIfDue();
  if (!wantsRank()) {
    stage_ = Stage::Unwanted;
    return;
  }
  // Someone may be following the file that they named, so that one keeps its name until it is whole.
  const bool mayBeFollowed = outcome_.path == options_.output;
  target_ = chooseTarget_(rank);
  if (!mayBeFollowed)
    writer_->then([path = outcome_.path = target_.path](ChunkFile& file) { file.moveTo(path); });
}

void Transcript::useDevice(Field device) {
  gpusInUse_ |= gpuBit(device);
  if (cards_.contains(device)) cardsInUse_[device] = cards_[device];
}

void Transcript::nameFrame(const Record& record) {
  const auto [id, offset] = record.as<live::NativeFrame>();
  const std::string text(record.text);
  std::vector<tidemark::NativeFrame> frames;
  if (record.kind == Kind::NodeFrame) {
    const std::string name = boost::core::demangle(text.c_str());
    frames.push_back({name.substr(name.rfind(':', name.find('<')) + 1)});
  } else {
    frames = symbolizer_.resolve(text, offset);
    if (frames.empty()) frames.push_back({fmt::format("{}+{:#x}", baseName(text), offset)});
  }
  for (const tidemark::NativeFrame& frame : frames) {
    ledger_.add(
        Record(Frame{id, static_cast<Field>(frame.line)}, now_, joinTexts(frame.file, frame.function)));
  }
}

void Transcript::startIfDue() {
  const Field step = steps_.step().value_or(0);
  if (stage_ != Stage::Waiting || !hasProcess_ || !wantsRank() || step < options_.steps.first) return;
  if (options_.steps.first > 0) {
    ledger_.add(Record(
        Note{.startsLate = true}, now_,
        fmt::format("The recording starts at the trainer's step {}, and peaks cover only the steps in it.",
                    step)));
  } else if (skippedEvents_) {
    ledger_.add(Record(Note{.startsLate = true}, now_,
                       "The recording starts where the process learnt its rank, which --ranks had to know."));
  }
  startWriting();
}

void Transcript::startWriting() {
  stage_ = Stage::Writing;
  target_ = chooseTarget_(outcome_.rank);
  outcome_.path = target_.path;
  writer_.emplace(target_.path, options_.maxSize.value_or(safeMaxSize(target_.path)));
  ledger_.forgetPeaks();
  writer_->checkpoint(ledger_, false);
  writer_->then([this](ChunkFile& file) { options_.started(file.path()); });
}

void Transcript::startStep(Field step) {
  outcome_.ranSteps = true;
  if (step > 0) endStep(step - 1);
  ledger_.takePeaks();
  // By the end of its first step, a process knows its rank.
  if (step > 0 && !wantsRank()) stage_ = Stage::Unwanted;
  if (step > options_.steps.last && stage_ == Stage::Writing) stage_ = Stage::Over;
  ledger_.add(Record(Step{step, !steps_.markedByProgram()}, now_));
  startIfDue();
  if (stage_ == Stage::Writing && writer_->needsCheckpoint(true)) writer_->checkpoint(ledger_, true);
}

void Transcript::endStep(Field step) {
  if (options_.logPeaks && stage_ == Stage::Writing) {
    const Ledger::Peaks peaks = ledger_.takePeaks();
    const auto figure = [](Field bytes) {
      return fmt::format("{} ({})", bytes, formatBytes(static_cast<Bytes>(bytes)));
    };
    const bool cpu = peaks.device == kCpu;
    options_.tell(fmt::format("step={} rank={} device={} peak_allocated={} peak_reserved={}", step,
                              outcome_.rank.value_or(Rank()).rank,
                              cpu ? "cpu" : fmt::format("cuda:{}", peaks.device - 1), figure(peaks.allocated),
                              cpu ? "unknown" : figure(peaks.reserved)));
  }
  if (stage_ == Stage::Writing && options_.reportEvery > 0 && (step + 1) % options_.reportEvery == 0) {
    writer_->flush();
    report(fmt::format("step{}", step + 1));
  }
}

void Transcript::report(const std::string& occasion) {
  writer_->then(
      [this, name = occasion + "_" + target_.who](ChunkFile& file) { reports_.write(file.path(), name); });
}

void Transcript::flush() {
  if (!writer_) return;
  writer_->flush();
  if (stage_ == Stage::Writing && writer_->needsCheckpoint(false)) writer_->checkpoint(ledger_, false);
}

Outcome Transcript::finish(bool crashed) {
  if (stage_ == Stage::Unwanted || !wantsRank()) {
    if (writer_) writer_->then([](ChunkFile& file) { file.remove(); });
    writer_.reset();
    outcome_.path.clear();
    return outcome_;
  }
  if (stage_ == Stage::Waiting) {
    // A trainer that dies while it warms up still leaves what it held.
    add(Note{true, true},
        fmt::format("The recording ended before step {}, so it has only what was held at the end.",
                    options_.steps.first));
    startWriting();
  } else if (stage_ == Stage::Writing && steps_.whole()) {
    endStep(*steps_.step());
  }
  writer_->then([this](ChunkFile& file) {
    if (file.restore())
      options_.tell(file.path().string() +
                    " was deleted or moved while it was recorded, and is written again.");
    file.moveTo(target_.path);
    outcome_.path = file.path();
  });
  writer_->flush(true);
  if (crashed && options_.reportEvery > 0) report("crash");
  writer_->drain();
  outcome_.wroteAll = !writer_->failed();
  if (writer_->failed())
    options_.tell("Recording stopped early, and the trainer was left alone. " + writer_->failure());
  writer_.reset();
  return outcome_;
}

}  // namespace tidemark::live
