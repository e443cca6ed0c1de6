#include "core/formats/text/html_reader.h"

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/formats/io/decoders.h"
#include "core/formats/json/json_repair.h"
#include "core/formats/pickle/reader.h"
#include "core/formats/text/json_reader.h"

namespace tidemark {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
/// The most white space that a formatter puts between two tokens, and more.
constexpr std::size_t kLookAhead = 512;

/// Finds `key`, followed by white space and the characters of `between` only, and then by `start`.
/// Returns where `start` is.
std::size_t findAfterKey(std::string_view text, std::string_view key, std::string_view between,
                         std::string_view start) {
  const std::string skipped = std::string(between).append(kJsonSpace);
  for (std::size_t at = text.find(key); at != kNone; at = text.find(key, at + 1)) {
    const std::size_t after = text.find_first_not_of(skipped, at + key.size());
    if (after != kNone && text.substr(after).starts_with(start) &&
        contains(text.substr(at, after - at), ":")) {
      return after;
    }
  }
  return kNone;
}

/// Every pickle starts with these two letters in base64.
std::size_t findPickle(std::string_view text) {
  return findAfterKey(text, "base64", ":\"'", "gA");
}

/// A viewer's own script names the key too, but never with events after it.
std::size_t findTraceEvents(std::string_view text) {
  return findAfterKey(text, "\"traceEvents\"", ":[", "{");
}

/// Some trainers shrink a page to the blocks that were never freed, and merge those.
void markSurvivors(Trace& trace) {
  const auto isAlloc = [](const TraceEvent& event) { return event.action == Action::Alloc; };
  for (DeviceTrace& device : trace.devices) {
    if (device.finalState || device.events.empty() || !std::ranges::all_of(device.events, isAlloc)) continue;
    device.initialState.emplace();
    device.atMost = {.everyBlock = false, .allocated = false, .active = false, .addresses = false};
    trace.notes.add(
        Loss::Events,
        "This page keeps only the allocations that were never freed, with neighbours merged. It lacks the "
        "real peak, everything that was freed, and reserved memory. The whole snapshot is usually beside it, "
        "with .pickle added to its name.");
  }
}

}  // namespace

Trace readHtml(Input& input) {
  std::string_view why = "that holds no snapshot or trace";
  for (std::string_view text;; input.skip(text.size() - kLookAhead)) {
    text = input.peek(2 * kLookAhead);
    if (const std::size_t at = findPickle(text); at != kNone) {
      input.skip(at);
      Input pickle = decodeBase64(input);
      Trace trace = readPickled(pickle);
      markSurvivors(trace);
      return trace;
    }
    if (const std::size_t at = findTraceEvents(text); at != kNone) {
      input.skip(at);
      return readTraceEvents(input);
    }
    if (contains(text, "let alloc_data = ")) {
      why =
          "from PyTorch 2.0, which holds a drawing and not the snapshot; open the pickle that it was made "
          "from";
    } else if (contains(text, "<title>GPU Memory Timeline HTML")) {
      why = "from export_memory_timeline, which holds only a picture; export to a name that ends in .json";
    }
    if (text.size() < 2 * kLookAhead) throw InputError("it is an HTML page " + std::string(why));
  }
}

bool pageHoldsRecording(Input& input) {
  for (std::string_view text;; input.skip(text.size() - kLookAhead)) {
    text = input.peek(2 * kLookAhead);
    if (findPickle(text) != kNone || findTraceEvents(text) != kNone) return true;
    if (text.size() < 2 * kLookAhead) return false;
  }
}

}  // namespace tidemark
