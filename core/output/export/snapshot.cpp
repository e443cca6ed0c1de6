#include <functional>

#include "core/analysis/allocator/segment_map.h"
#include "core/files/output_file.h"
#include "core/formats/pickle/snapshot_reader.h"
#include "core/output/export/export.h"
#include "core/output/export/pickle_writer.h"

namespace tidemark {
namespace {

/// The segments at the end, with the blocks that the view shows. A file that has only the total of reserved
/// memory gets one segment for all blocks.
std::vector<SegmentRow> finalSegments(const View& view) {
  const Source& source = view.source;
  const Moment end = source.device.lastMoment();
  if (!source.device.has.reserved) return {};
  if (source.device.has.segments) {
    std::vector<SegmentRow> rows = mapSegments(source, end);
    for (SegmentRow& row : rows) std::erase_if(row.blocks, [&](BlockId id) { return !view.shows(id); });
    return rows;
  }
  SegmentRow row{.address = ~Address{0}, .size = source.levels.at(end).reserved, .expandable = true};
  for (const Segment& segment : source.device.segments) row.address = std::min(row.address, segment.address);
  row.blocks = view.liveAt(end);
  return {row};
}

class SnapshotWriter {
 public:
  SnapshotWriter(const Views& views, OutputFile& file, Progress& progress)
      : recording_(*views.front()->source.recording),
        stacks_(recording_.stacks),
        out_(file),
        progress_(progress),
        stackMemos_(stacks_.stackCount()),
        frameMemos_(stacks_.frameCount()) {
    for (const auto& view : views) {
      const Device& device = view->source.device;
      if (device.kind == DeviceKind::Host) host_ = view.get();
      if (device.kind == DeviceKind::Cpu) cpu_ = view.get();
      if (device.kind != DeviceKind::Accelerator) continue;
      devices_.resize(std::max<std::size_t>(devices_.size(), device.index + 1));
      devices_[device.index] = view.get();
    }
    if (cpu_) devices_.push_back(cpu_);
  }

  void write() {
    out_.dict([&] {
      listOverDevices("segments", [&](const View* view, int index) { writeSegments(view, index); });
      listOverDevices("device_traces", [&](const View* view, int) { writeTrace(view); });
      listOverDevices("external_annotations", [&](const View* view, int index) { writeSpans(view, index); });
      if (recording_.settings.recorded) out_.entry("allocator_settings", [&] { writeSettings(); });
      // Keys of Tidemark's own, which other readers ignore.
      if (cpu_) out_.entry("cpu_device", std::ssize(devices_) - 1);
      if (recording_.lacks(Loss::Events)) out_.entry("incomplete", true);
      if (recording_.lacks(Loss::Start)) out_.entry("lacks_start", true);
      if (recording_.lacks(Loss::Device)) out_.entry("lacks_device", true);
      if (recording_.seesTeardown) out_.entry("sees_teardown", true);
      listOverDevices(kSnapshotExportKey, [&](const View* view, int) { writeLacks(view); });
      if (!host_) return;
      out_.entry("host_segments", [&] { out_.list([&] { writeSegments(host_, -1); }); });
      out_.entry("host_traces", [&] { writeTrace(host_); });
    });
    out_.finish();
  }

 private:
  void listOverDevices(std::string_view key, const std::function<void(const View*, int)>& writeItems) {
    out_.write(key);
    out_.list([&] {
      for (int index = 0; index < std::ssize(devices_); ++index) writeItems(devices_[index], index);
    });
  }

  void writeLacks(const View* view) {
    out_.list([&] {
      for (const auto& [name, part] : kOptionalParts) {
        if (view && !(view->source.device.has.*part)) out_.write(name);
      }
    });
  }

  void writeFrame(FrameId id) {
    const Frame& frame = stacks_.frame(id);
    out_.dict([&] {
      out_.entry("name", stacks_.text(frame.function));
      out_.entry("filename", stacks_.text(frame.file));
      out_.entry("line", frame.line);
      if (frame.origin != kEmptyString) out_.entry("fx_original_trace", stacks_.text(frame.origin));
    });
  }

  void writeStack(StackId stack) {
    if (StackTable::isPlaceholder(stack)) stack = kEmptyStack;
    out_.write("frames");
    out_.shared(stackMemos_[stack], [&] {
      out_.list([&] {
        for (const FrameId frame : stacks_.frames(stack))
          out_.shared(frameMemos_[frame], [&] { writeFrame(frame); });
      });
    });
  }

  void writeBlock(const Block& block, std::string_view state) {
    out_.dict([&] {
      out_.entry("address", block.address);
      out_.entry("size", block.size);
      out_.entry("requested_size", block.requested);
      out_.entry("state", state);
      writeStack(block.stack);
    });
  }

  void writeBlocks(const Device& device, const SegmentRow& row) {
    Address next = row.address;
    const auto fillTo = [&](Address address) {
      if (address > next)
        writeBlock({.address = next, .size = static_cast<Bytes>(address - next)}, "inactive");
    };
    for (const BlockId id : row.blocks) {
      const Block& block = device.blocks[id];
      if (device.has.segments) fillTo(block.address);
      writeBlock(block, block.released == kNever ? "active_allocated" : "active_pending_free");
      next = (device.has.segments ? block.address : next) + block.size;
    }
    fillTo(row.address + row.size);
  }

  void writeSegments(const View* view, int index) {
    constexpr Bytes kSmallSegment = 2 * kMiB;
    for (const SegmentRow& row : view ? finalSegments(*view) : std::vector<SegmentRow>()) {
      const Device& device = view->source.device;
      Level level;
      bool small = row.size <= kSmallSegment;
      for (const BlockId id : row.blocks) {
        const Block& block = device.blocks[id];
        level.requested += block.requested;
        level.active += block.size;
        if (block.released == kNever) level.allocated += block.size;
        small = device.has.segments && block.size <= kSmallRequest;
      }
      out_.dict([&] {
        out_.entry("device", index);
        out_.entry("address", row.address);
        out_.entry("total_size", row.size);
        out_.entry("allocated_size", level.allocated);
        out_.entry("active_size", level.active);
        out_.entry("requested_size", level.requested);
        out_.entry("stream", row.stream);
        out_.entry("segment_type", small ? "small" : "large");
        out_.entry("segment_pool_id", row.pool);
        out_.entry("is_expandable", row.expandable);
        writeStack(kEmptyStack);
        out_.entry("blocks", [&] { out_.list([&] { writeBlocks(device, row); }); });
      });
    }
  }

  void writeEvent(Action action, Address address, Bytes size, StackId stack, ContextId contextId) {
    constexpr std::array kNames{"alloc",        "free_requested", "free_completed", "segment_alloc",
                                "segment_free", "segment_map",    "segment_unmap",  "oom",
                                "annotate",     "snapshot"};
    const Context& context = recording_.contexts[contextId];
    out_.dict([&] {
      out_.entry("action", kNames.at(static_cast<std::size_t>(action)));
      if (action != Action::Oom) out_.entry("addr", address);
      if (action == Action::Oom && address != kNoAddress) out_.entry("device_free", address);
      out_.entry("size", size);
      out_.entry("stream", context.stream);
      if (time_) out_.entry("time_us", *time_);
      if (context.pool != PoolId()) out_.entry("pool_id", context.pool);
      if (context.metadata != kEmptyString) out_.entry("user_metadata", stacks_.text(context.metadata));
      if (context.compileContext != kEmptyString)
        out_.entry("compile_context", stacks_.text(context.compileContext));
      if (context.forwardFrames != kEmptyString)
        out_.entry("forward_frames",
                   [&] { out_.list([&] { out_.write(stacks_.text(context.forwardFrames)); }); });
      writeStack(stack);
    });
  }

  void writeBlockEvent(Action action, const Block& block) {
    const bool hasFreeStack = action != Action::Alloc && (block.freeStack != kEmptyStack || block.born != 0);
    writeEvent(action, block.address, block.requested, hasFreeStack ? block.freeStack : block.stack,
               block.context);
  }

  void writeMoment(const View& view, Moment moment) {
    const Device& device = view.source.device;
    const Event& event = device.events[moment - 1];
    if (event.action <= Action::FreeCompleted) {
      const Block& block = device.blocks[event.subject];
      if (!view.shows(event.block())) return;
      // With history off PyTorch keeps one event, and a second would pass for a history.
      if (event.action == Action::FreeCompleted && block.released == moment && device.has.history)
        writeBlockEvent(Action::FreeRequested, block);
      writeBlockEvent(event.action, block);
    } else if (event.action <= Action::SegmentUnmap) {
      const SegmentChange& change = device.segmentChanges[event.subject];
      if (device.has.reserved)
        writeEvent(event.action, change.address, change.size, change.stack, change.context);
    } else if (event.action == Action::Oom) {
      const Oom& oom = device.ooms[event.subject];
      writeEvent(Action::Oom, oom.driverFree ? *oom.driverFree : kNoAddress, oom.size, oom.stack,
                 oom.context);
    } else {
      writeEvent(Action::Other, 0, view.levels().at(moment).active, kEmptyStack, 0);
    }
  }

  void writeTrace(const View* view) {
    constexpr Moment kBatch = 1000;
    out_.list([&] {
      if (!view) return;
      const Device& device = view->source.device;
      const auto timeOf = [&](Moment moment) {
        return device.has.clock ? std::optional(device.events[moment - 1].time) : std::nullopt;
      };
      time_ = timeOf(1);
      // With no segments to list them in, blocks older than the trace need events.
      for (const BlockId id : device.has.reserved ? std::vector<BlockId>() : view->liveAt(0))
        writeBlockEvent(Action::Alloc, device.blocks[id]);
      for (Moment moment = 1; moment <= device.lastMoment(); ++moment) {
        time_ = timeOf(moment);
        writeMoment(*view, moment);
        if (moment % kBatch != 0) continue;
        out_.endBatch();
        progress_.report(static_cast<double>(moment) / device.lastMoment());
      }
    });
  }

  void writeSpans(const View* view, int index) {
    if (!view) return;
    const Device& device = view->source.device;
    const auto annotate = [&](const Span& span, std::string_view stage, Microseconds time) {
      out_.dict([&] {
        out_.entry("name", stacks_.text(span.name));
        out_.entry("stage", stage);
        out_.entry("device", index);
        out_.entry("time_us", device.events.front().time + time);
      });
    };
    for (const Span& span : device.spans) {
      const auto [first, last] = span.range;
      const Microseconds start = first == 0 ? 0 : device.timeAt(first) + 1;
      annotate(span, "START", start);
      if (last != kNever) annotate(span, "END", device.timeAt(last));
    }
  }

  void writeSettings() {
    static const std::array<std::string, 16> kPowers = [] {
      std::array<std::string, 16> powers;
      for (std::size_t i = 0; i < powers.size(); ++i) powers[i] = std::to_string(1 << i);
      return powers;
    }();
    const AllocatorSettings& settings = recording_.settings;
    out_.dict([&] {
      for (const auto& [key, value] : settings.shown) {
        if (key == "max_split_size" || key == "roundup_power2_divisions") continue;
        out_.write(key);
        writeSetting(value);
      }
      const bool unlimited = settings.maxSplitSize == std::numeric_limits<Bytes>::max();
      out_.entry("max_split_size", unlimited ? -1 : settings.maxSplitSize);
      out_.write("roundup_power2_divisions");
      out_.dict([&] {
        for (std::size_t i = 0; i < kPowers.size(); ++i)
          out_.entry(kPowers[i], settings.rounding.divisions[i]);
      });
    });
  }

  /// The recording keeps settings as text.
  void writeSetting(const std::string& value) {
    constexpr std::size_t kMostDigits = 18;
    if (value == "True" || value == "False") return out_.write(value == "True");
    const bool isNumber = !value.empty() && value.size() <= kMostDigits &&
                          value.find_first_not_of("0123456789") == std::string::npos;
    if (isNumber) return out_.write(std::stoll(value));
    out_.write(value);
  }

  static constexpr Address kNoAddress = ~Address{0};

  const Recording& recording_;
  const StackTable& stacks_;
  PickleWriter out_;
  Progress& progress_;
  /// By index in the file; null for one that has nothing.
  std::vector<const View*> devices_;
  const View* host_ = nullptr;
  const View* cpu_ = nullptr;
  std::vector<std::uint32_t> stackMemos_;
  std::vector<std::uint32_t> frameMemos_;
  std::optional<Microseconds> time_;
};

}  // namespace

void writeSnapshot(const Views& views, OutputFile& file, Progress& progress) {
  SnapshotWriter(views, file, progress).write();
}

}  // namespace tidemark
