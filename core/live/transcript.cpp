#include "core/live/transcript.h"

#include <boost/core/demangle.hpp>
#include <fmt/format.h>

#include "core/base/text.h"

namespace tidemark::live {

Transcript::Transcript(const RecordingOptions& options, Target target)
    : options_(options),
      target_(std::move(target)),
      reports_(options, target_.path, target_.who),
      writer_(target_.path, options.maxSize.value_or(safeMaxSize(target_.path))),
      ledger_([this](const Record& record) {
        if (stage_ != Stage::Writing) return;
        writer_.add(record);
        events_ += record.kind >= Kind::Alloc && record.kind <= Kind::Oom;
      }) {}

void Transcript::add(const Record& record) {
  if (stage_ == Stage::Over) return;
  now_ = record.time;
  if (steps_.add(record)) startStep(*steps_.step());
  switch (record.kind) {
    case Kind::Step:
    case Kind::HasOptimizer: return;
    case Kind::NativeFrame:
    case Kind::NodeFrame: return nameFrame(record);
    case Kind::Frame:
      isWorker_ |=
          record.texts().second == "_worker_loop" && record.texts().first.ends_with("data/_utils/worker.py");
      break;
    case Kind::Alloc: usesGpu_ |= record.as<Alloc>().device != kCpu; break;
    case Kind::OlderSegment: usesGpu_ = true; break;
    case Kind::Note:
      if (record.as<Note>().urgent) options_.tell(record.text);
      break;
    default: break;
  }
  ledger_.add(record);
  if (record.kind == Kind::Process && options_.steps.first == 0) startWriting();
  if (writer_.chunkIsFull()) flush();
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

void Transcript::startWriting() {
  stage_ = Stage::Writing;
  writer_.checkpoint(ledger_);
  writer_.then([this] { options_.started(target_.path); });
}

void Transcript::startStep(Field step) {
  if (step > 0) endStep(step - 1);
  ledger_.takePeaks();
  if (step > options_.steps.last) stage_ = Stage::Over;
  if (stage_ == Stage::Waiting && step >= options_.steps.first) {
    const std::string note = fmt::format(
        "The recording starts at the trainer's step {}, and peaks cover only the steps in it.", step);
    ledger_.add(Record(Note{}, now_, note));
    startWriting();
  }
  ledger_.add(Record(Step{step, steps_.byOptimizer()}, now_));
}

void Transcript::endStep(Field step) {
  if (options_.logPeaks && stage_ == Stage::Writing) {
    const Ledger::Peaks peaks = ledger_.takePeaks();
    const auto figure = [](Field bytes) {
      return fmt::format("{} ({})", bytes, formatBytes(static_cast<Bytes>(bytes)));
    };
    const bool cpu = peaks.device == kCpu;
    options_.tell(fmt::format("step={} rank={} device={} peak_allocated={} peak_reserved={}", step,
                              target_.rank, cpu ? "cpu" : fmt::format("cuda:{}", peaks.device - 1),
                              figure(peaks.allocated), cpu ? "unknown" : figure(peaks.reserved)));
  }
  if (stage_ == Stage::Writing && options_.reportEvery > 0 && (step + 1) % options_.reportEvery == 0) {
    writer_.flush();
    writer_.then([this, step] { reports_.write(fmt::format("step{}", step + 1)); });
  }
}

void Transcript::flush() {
  writer_.flush();
  if (writer_.needsCheckpoint()) writer_.checkpoint(ledger_);
}

bool Transcript::finish(bool crashed) {
  if (stage_ == Stage::Waiting) {
    // A trainer that dies while it warms up still leaves what it held.
    const std::string note = fmt::format(
        "The recording ended before step {}, so it has only what was held at the end.", options_.steps.first);
    if (!isWorker_) add(Note{true, true}, note);
    startWriting();
  } else if (stage_ == Stage::Writing && steps_.whole()) {
    endStep(*steps_.step());
  }
  writer_.flush(true);
  if (crashed && options_.reportEvery > 0) writer_.then([this] { reports_.write("crash"); });
  writer_.drain();
  const std::string name = target_.path == "-" ? "standard output" : target_.path.string();
  if (isWorker_) {
    std::error_code ignored;
    std::filesystem::remove(target_.path, ignored);
  } else if (writer_.error()) {
    options_.tell(fmt::format("Recording stopped early, and the trainer was left alone. Cannot write {}: {}.",
                              name, writer_.error().message()));
  } else {
    options_.tell(
        fmt::format("Recorded {} in {}", countOf(static_cast<std::int64_t>(events_), "event"), name));
  }
  return !writer_.error();
}

}  // namespace tidemark::live
