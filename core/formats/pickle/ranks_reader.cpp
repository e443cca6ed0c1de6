#include "core/formats/pickle/ranks_reader.h"

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/formats/pickle/snapshot_reader.h"

namespace tidemark {
namespace {

std::map<std::string, Value> snapshotsIn(const Value& root, const Document& document) {
  std::map<std::string, Value> snapshots;
  const std::span<const Value> items = document.items(root);
  const std::size_t stride = root.isDict() ? 2 : 1;
  for (std::size_t i = stride - 1; i < items.size(); i += stride) {
    if (!document.get(items[i], "segments").isList() && !document.get(items[i], "device_traces").isList())
      continue;
    const auto place = static_cast<std::int64_t>(i / stride);
    std::string name(root.isDict() ? document.text(items[i - 1]).substr(0, 100) : "");
    if (name.empty()) name = std::to_string(root.isDict() ? items[i - 1].integer(place) : place);
    if (wholeNumber<std::int64_t>(name)) name.insert(0, "rank");
    std::ranges::replace(name, '/', '_');
    if (name.starts_with('.') || snapshots.contains(name)) name = fmt::format("item{}", place);
    snapshots[name] = items[i];
    limits::check(snapshots.size(), limits::kDevices, "snapshots in a file");
  }
  return snapshots;
}

}  // namespace

bool readRanks(const Pickle& pickle, Input& input, Document& document, Trace& trace) {
  const std::map<std::string, Value> snapshots = snapshotsIn(pickle.root, document);
  document.keepsEvents = !snapshots.empty();
  std::size_t objects = 0;
  for (const auto& [name, root] : snapshots) {
    Trace& rank = trace.ranks.emplace_back(Trace{.name = name});
    // Reading may add to the tables that all share.
    readSnapshot({root, pickle.unfinished, pickle.cutShort}, input, document, rank);
    rank.tables = document.tables;
    objects += rank.tables.stacks.stackCount() + rank.tables.stacks.stringCount();
    for (const DeviceTrace& device : rank.devices)
      objects += device.events.size() + (device.finalState ? device.finalState->blocks.size() : 0);
    limits::check(objects, limits::kEvents, "events and stacks");
  }
  return !snapshots.empty();
}

}  // namespace tidemark
