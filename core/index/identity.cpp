#include "core/index/identity.h"

namespace tidemark {

ShapeId shapeOf(const DeviceIndex& index, BlockId block) {
  const Block& known = index.device.blocks[block];
  if (const ShapeId made = index.recording->contexts[known.context].shape; made != kNoShape) return made;
  for (const auto& [id, sighting] : index.device.sightings.of(block)) {
    if (sighting.shape != kNoShape && sighting.tensorBytes == known.requested) return sighting.shape;
  }
  return kNoShape;
}

Identity identityOf(const DeviceIndex& index, BlockId block) {
  const Recording& recording = *index.recording;
  const StackTable& texts = index.stacks;
  const Context& context = recording.contexts[index.device.blocks[block].context];
  const Shape& shape = recording.shapes[shapeOf(index, block)];
  const Origin& origin = recording.origins[context.origin];
  Identity identity{texts.text(shape.type), texts.text(shape.sizes), texts.text(origin.operatorName),
                    texts.text(origin.savedBy), texts.text(recording.modules[context.module].name)};
  if (const auto names = index.device.names.of(block); !names.empty()) {
    identity.name = texts.text(names.front().value.text);
  } else if (origin.gradientOf != kEmptyString) {
    identity.name = std::string("grad of ").append(texts.text(origin.gradientOf));
  }
  return identity;
}

TypicalBlock typicalOf(const DeviceIndex& index, std::span<const BlockId> blocks) {
  HashMap<std::pair<ShapeId, OriginId>, Bytes> totals;
  Bytes most = -1;
  TypicalBlock typical{.allHaveItsShape = true};
  const ShapeId first = shapeOf(index, blocks.front());
  for (const BlockId id : blocks) {
    const Block& block = index.device.blocks[id];
    const ShapeId shape = shapeOf(index, id);
    typical.allHaveItsShape &= shape == first;
    const Bytes total = totals[{shape, index.recording->contexts[block.context].origin}] += block.requested;
    if (total < most) continue;
    most = total;
    typical.block = id;
  }
  return typical;
}

}  // namespace tidemark
