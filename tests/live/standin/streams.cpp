// Streams, events and graphs. With STANDIN_LAGGING_EVENTS=1, an event completes only when the program waits
// for something, so that frees which depend on another stream really are put off.

#include <utility>

#include "tests/live/standin/machine.h"

namespace standin {
namespace {

struct Event {
  std::uint64_t waitsBefore = 0;
  std::uint64_t capture = 0;
};

struct Streams {
  std::uint64_t waits = 0;
  std::uint64_t captures = 0;
  /// Of the streams that are being captured.
  std::map<void*, std::uint64_t> captureOf;
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names
extern "C" {

Status cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  *least = 0;
  *greatest = -3;
  return Success;
}

Status cudaDeviceSynchronize() {
  ++Locked<Streams>()->waits;
  return Success;
}

Status cudaStreamAddCallback(void* stream, void (*callback)(void*, Status, void*), void* data) {
  callback(stream, Success, data);
  return Success;
}

Status cudaEventCreate(Event** event) {
  *event = new Event;
  return Success;
}

Status cudaEventDestroy(const Event* event) {
  delete event;
  return Success;
}

Status cudaEventRecord(Event* event, void* stream) {
  const Locked<Streams> streams;
  *event = {streams->waits + 1, streams->captureOf.contains(stream) ? streams->captureOf[stream] : 0};
  return Success;
}

Status cudaEventQuery(const Event* event) {
  const bool lags = setting("STANDIN_LAGGING_EVENTS", 0) != 0;
  return lags && Locked<Streams>()->waits < event->waitsBefore ? NotReady : Success;
}

Status cudaEventElapsedTime(float* milliseconds) {
  *milliseconds = 1;
  return Success;
}

/// A stream that waits for one that is being captured joins the capture.
Status cudaStreamWaitEvent(void* stream, const Event* event) {
  const Locked<Streams> streams;
  for (const auto& [other, capture] : std::map(streams->captureOf)) {
    if (capture == event->capture) streams->captureOf[stream] = capture;
  }
  return Success;
}

Status cudaStreamBeginCapture(void* stream) {
  const Locked<Streams> streams;
  streams->captureOf[stream] = ++streams->captures;
  return Success;
}

Status cudaStreamEndCapture(void* stream, void** graph) {
  const Locked<Streams> streams;
  std::erase_if(streams->captureOf,
                [ended = streams->captureOf[stream]](const auto& entry) { return entry.second == ended; });
  return newHandle(graph);
}

Status cudaStreamIsCapturing(void* stream, int* active) {
  *active = Locked<Streams>()->captureOf.contains(stream);
  return Success;
}

Status cudaStreamGetCaptureInfo_v2(void* stream, int* active, std::uint64_t* capture, void** graph,
                                   void** nodes, std::size_t* nodeCount) {
  const Locked<Streams> streams;
  cudaStreamIsCapturing(stream, active);
  if (capture) *capture = *active ? streams->captureOf[stream] : 0;
  if (graph) *graph = stream;
  if (nodes) *nodes = nullptr;
  if (nodeCount) *nodeCount = 0;
  return Success;
}

Status cudaThreadExchangeStreamCaptureMode(int* mode) {
  thread_local int current = 0;
  std::swap(current, *mode);
  return Success;
}

Status cudaGraphGetNodes(void* /*graph*/, void* /*nodes*/, std::size_t* count) {
  *count = 1;
  return Success;
}

[[gnu::alias("cudaEventCreate")]] Status cudaEventCreateWithFlags(Event**);
[[gnu::alias("cudaEventRecord")]] Status cudaEventRecordWithFlags(Event*, void*);
[[gnu::alias("cudaDeviceSynchronize")]] Status cudaStreamSynchronize();
[[gnu::alias("cudaDeviceSynchronize")]] Status cudaEventSynchronize();
}
// NOLINTEND(readability-identifier-naming)

}  // namespace standin
