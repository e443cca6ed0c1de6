#include "widgets/details/block_text.h"

#include "core/index/identity.h"
#include "core/output/text/finding_text.h"
#include "widgets/common/qt_text.h"
#include "widgets/session/selection.h"

namespace tidemark {

QString lifetimeText(const Device& device, const Block& block) {
  if (!device.has.history) return "unknown";
  const std::int64_t lifetime = device.lifetime(block);
  const QString length = qt(device.has.clock ? formatDuration(lifetime) : countOf(lifetime, "event"));
  return block.born == 0 || block.freed == kNever ? "≥ " + length : length;
}

QList<std::pair<QString, QString>> blockFacts(const Source& source, BlockId id, bool analysed) {
  constexpr int kMostListed = 100;
  const Block& block = source.device.blocks[id];
  const Context& context = source.recording->contexts[block.context];
  const auto when = [&](Moment moment) -> QString {
    if (moment == 0) return "before the recording";
    if (moment == kNever) return "never";
    const QString step = analysed ? qt(describeMoment(source, moment)) : QString();
    return "event " + countText(moment) + (step.isEmpty() ? "" : ", " + step);
  };
  QList<std::pair<QString, QString>> facts;
  const auto add = [&](const QString& name, const QString& value) {
    if (!value.isEmpty()) facts.emplace_back(name, value.left(4000).trimmed());
  };
  const Identity identity = identityOf(source, id);
  add("Name", qt(identity.name));
  add("Tensor", qt(identity.tensor()));
  for (const auto& [same, sighting] : source.device.sightings.of(id) | std::views::take(kMostListed)) {
    if (sighting.holder == kNoHolder) continue;
    const bool isView = sighting.tensorBytes > 0 && sighting.tensorBytes < block.requested;
    add("Held by", qt(pathOf(*source.recording, sighting.holder)) +
                       (isView ? ", through a view of " + bytesText(sighting.tensorBytes) : ""));
  }
  add("Size", QString("%1 (%2 bytes)").arg(bytesText(block.requested), countText(block.requested)));
  if (block.size != block.requested)
    add("Block", QString("%1 (%2 bytes)").arg(bytesText(block.size), countText(block.size)));
  if (analysed) add("Category", qt(nameOf(source.categories()[id])));
  if (context.module != kNoModule) add("Module", moduleLabel(source, context.module));
  add("Operator", qt(identity.operatorName));
  add("Saved by", qt(identity.savedBy));
  add("Input shapes", qt(source.stacks.text(context.shapes)));
  add("Allocated", when(block.born));
  // The two halves of a free are next to each other unless a stream delayed the second.
  if (block.freed - block.released > 1)
    add("Released", when(block.released) + "; then it waits for a stream");
  add("Freed", when(block.freed));
  add("Lifetime", lifetimeText(source.device, block));
  if (source.device.kind == DeviceKind::Accelerator) add("Stream", hexText(context.stream));
  if (context.pool != PoolId())
    add("Pool", QString("(%1, %2)").arg(context.pool.first).arg(context.pool.second));
  if (source.device.has.addresses) add("Address", hexText(block.address));
  add("Metadata", qt(source.stacks.text(context.metadata)));
  for (const auto& entry : source.device.lateMetadata.of(id) | std::views::take(kMostListed))
    add("Metadata", qt(source.stacks.text(entry.value)));
  add("Compiled in", qt(source.stacks.text(context.compileContext)));
  add("Forward call", qt(source.stacks.text(context.forwardFrames)));
  for (const FrameId frame : source.stacks.frames(block.stack)) {
    add("Graph node", qt(source.stacks.text(source.stacks.frame(frame).origin)));
  }
  return facts;
}

}  // namespace tidemark
