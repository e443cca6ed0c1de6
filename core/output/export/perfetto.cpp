#include <fmt/compile.h>

#include "core/base/text.h"
#include "core/files/output_file.h"
#include "core/index/counters.h"
#include "core/output/export/export.h"
#include "core/output/json/json.h"

namespace tidemark {
namespace {

/// One device, as a process of the trace.
class ProcessWriter {
 public:
  ProcessWriter(const View& view, int pid, OutputFile& file)
      : view_(view), device_(view.source.device), pid_(pid), file_(file) {}

  void writeCounters(Progress& progress) {
    std::optional<Level> previous;
    for (Moment moment = device_.has.history ? 0 : device_.lastMoment(); moment <= device_.lastMoment();
         ++moment) {
      progress.report(moment / (device_.lastMoment() + 1.0));
      const Level level = view_.levels().at(moment);
      for (const Counter& counter : kCounters) {
        const std::optional<Bytes> bytes = counter.in(level, device_.has);
        const bool changed = !previous || (*previous).*counter.of != bytes || moment == device_.lastMoment();
        if (bytes && changed) count(counter.name, moment, *bytes);
      }
      previous = level;
    }
    for (const Track& track : device_.tracks) {
      if (track.isAuxiliary()) continue;
      for (const Track::Sample& sample : track.samples) count(track.name(), sample.moment, sample.bytes);
    }
  }

  void writeSlices() {
    const Source& source = view_.source;
    const Steps& steps = source.steps();
    startLane("Steps");
    for (std::size_t i = 0; i < steps.list.size(); ++i)
      slice(fmt::format("step {}", steps.numberOf(i)), {steps.list[i].first, steps.list[i].last + 1});
    startLane("Phases");
    for (const PhaseSpan& span : steps.phases) slice(nameOf(span.phase), span.range);
    startLane("Annotations");
    for (const Span& span : device_.spans) slice(source.stacks.text(span.name), span.range);
    startLane("Modules");
    for (const ModuleCall& call : device_.moduleCalls) {
      const std::string_view name = source.stacks.text(source.recording->modules[call.module].name);
      slice(fmt::format("{}{}", name, call.backward ? " (backward)" : ""), call.range);
    }
    startLane("Out of memory");
    for (const Oom& oom : device_.ooms) slice("Refused " + formatBytes(oom.size), {oom.moment, oom.moment});
  }

 private:
  /// Without a clock, an event stands for a microsecond.
  Microseconds timeOf(Moment moment) const {
    moment = std::min(moment, device_.lastMoment());
    return device_.has.clock ? device_.events.front().time + device_.timeAt(moment) : moment;
  }

  void count(std::string_view name, Moment moment, Bytes bytes) {
    line_.clear();
    fmt::format_to(
        std::back_inserter(line_),
        FMT_COMPILE(",\n{{\"ph\":\"C\",\"name\":\"{}\",\"pid\":{},\"ts\":{},\"args\":{{\"bytes\":{}}}}}"),
        name, pid_, timeOf(moment), bytes);
    file_.write({line_.data(), line_.size()});
  }

  void startLane(std::string_view name) {
    ++lane_;
    unnamedLane_ = name;
  }

  void slice(std::string_view name, Range range) {
    if (!unnamedLane_.empty()) {
      write({{"ph", "M"}, {"name", "thread_name"}, {"args", {{"name", unnamedLane_}}}});
      unnamedLane_ = {};
    }
    write({{"ph", "X"},
           {"name", name},
           {"ts", timeOf(range.first)},
           {"dur", timeOf(range.last) - timeOf(range.first)}});
  }

  void write(Json event) {
    event["pid"] = pid_;
    event["tid"] = pid_ + lane_;
    file_.write(",\n" + compactJson(event));
  }

  const View& view_;
  const Device& device_;
  int pid_;
  int lane_ = 0;
  std::string_view unnamedLane_;
  OutputFile& file_;
  fmt::memory_buffer line_;
};

}  // namespace

void writePerfetto(const Views& views, OutputFile& file, Progress& progress) {
  constexpr int kIdsPerProcess = 10;  // Perfetto wants no thread id twice
  file.write(R"({"displayTimeUnit":"ms","traceEvents":[)");
  int pid = 0;
  for (const auto& view : views) {
    file.write(pid == 0 ? "\n" : ",\n");
    pid += kIdsPerProcess;
    file.write(compactJson({{"ph", "M"},
                            {"name", "process_name"},
                            {"pid", pid},
                            {"args", {{"name", view->source.device.name()}}}}));
    ProcessWriter writer(*view, pid, file);
    writer.writeCounters(progress);
    writer.writeSlices();
  }
  file.write("\n]}\n");
}

}  // namespace tidemark
