#include "tests/support/script.h"

#include "core/model/builder/builder.h"

namespace tidemark::test {

Script::Script(const Options& options)
    : options_(options),
      allocator_(options.conf, options.limit, [this](Action action, Address address, Bytes size) {
        changeSegments(action, address, size);
      }) {}

Script::Scope Script::call(std::string_view file, std::string_view function, int line) {
  calls_.push_back({trace_.tables.stacks.intern(file), trace_.tables.stacks.intern(function), line});
  return {nullptr, [this](void*) { calls_.pop_back(); }};
}

Script::Scope Script::autogradThread() {
  onAutogradThread_ = true;
  return {nullptr, [this, waiting = std::exchange(calls_, {})](void*) {
            calls_ = waiting;
            onAutogradThread_ = false;
          }};
}

Script::Scope Script::annotate(std::string_view name) {
  if (!options_.annotations) return {};
  const StringId id = trace_.tables.stacks.intern(name);
  device_.annotations.push_back({id, now() - 3, true});
  return {nullptr, [this, id](void*) { device_.annotations.push_back({id, now() - 6, false}); }};
}

StackId Script::stack() {
  StackTable& stacks = trace_.tables.stacks;
  StackId stack = kEmptyStack;
  const auto native = [&](std::string_view function) {
    if (options_.nativeFrames)
      stack = stacks.push(stack, stacks.intern(Frame{stacks.intern("??"), stacks.intern(function)}));
  };
  native(onAutogradThread_ ? "torch::autograd::Engine::thread_main(std::shared_ptr<GraphTask> const&)"
                           : "Py_RunMain");
  for (const Frame& frame : calls_) {
    // The interpreter's own frames differ from call to call, as it specialises its code.
    native(device_.events.size() % 7 == 0 ? "_PyEval_Vector" : "_PyEval_EvalFrameDefault");
    stack = stacks.push(stack, stacks.intern(frame));
  }
  native("at::detail::empty_cuda(c10::ArrayRef<long>)");
  return stack;
}

void Script::record(Action action, Address address, Bytes size, ContextId context) {
  TraceEvent event{address, size, now(), stack()};
  event.context = context;
  event.action = action;
  device_.events.push_back(event);
}

void Script::changeSegments(Action action, Address address, Bytes size) {
  record(action, address, size, context_);
  const Bytes piece = options_.conf.expandable ? 2 * kMiB : size;
  for (Address at = address; at < address + size; at += piece) {
    if (segments_.erase(at) == 0) segments_[at] = {at, piece, 0, kNever, context_, options_.conf.expandable};
  }
}

Script::Tensor Script::tensor(Bytes bytes, Category purpose, std::uint64_t stream) {
  const ContextId context = context_ = trace_.tables.intern(Context{.stream = stream});
  const auto handle = allocator_.allocate({bytes, stream});
  if (!handle) {
    const Bytes driverFree =
        options_.limit->perProcess ? 100 * kGiB : options_.limit->bytes - allocator_.reserved();
    record(Action::Oom, driverFree, Rounding{options_.conf.divisions}.apply(bytes), context);
    throw OutOfMemory();
  }
  const Address address = allocator_.addressOf(*handle);
  purposes_[now()] = purpose;
  record(Action::Alloc, address, bytes, context);
  Block& block = live_[address] = {.address = address,
                                   .requested = bytes,
                                   .size = allocator_.sizeOf(*handle),
                                   .stack = device_.events.back().stack,
                                   .context = context};
  return {&block.requested, [=, this](const Bytes*) {
            if (dumped_) return;
            record(Action::FreeRequested, address, bytes, context);
            record(Action::FreeCompleted, address, bytes, context);
            allocator_.free(*handle);
            live_.erase(address);
          }};
}

std::shared_ptr<const Recording> Script::dump() {
  dumped_ = true;
  DeviceTrace& device = trace_.devices.emplace_back(device_);
  const auto dropped =
      static_cast<std::ptrdiff_t>(options_.dropped * static_cast<double>(device.events.size()));
  device.events.erase(device.events.begin(), device.events.begin() + dropped);
  DeviceState& state = device.finalState.emplace();
  for (const auto& [address, segment] : segments_) state.segments.push_back(segment);
  for (const auto& [address, block] : live_) state.blocks.push_back(block);
  trace_.settings = {true,
                     {options_.conf.divisions},
                     options_.conf.maxSplitSize,
                     {{"garbage_collection_threshold", std::to_string(options_.conf.collectionThreshold)}}};
  Progress progress;
  return std::make_shared<Recording>(buildRecording(std::move(trace_), progress));
}

Category Script::purposeOf(const Device& device, const Block& block) const {
  return purposes_.at(device.events[block.born - 1].time);
}

}  // namespace tidemark::test
