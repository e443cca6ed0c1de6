#include "core/analysis/training/known_categories.h"

#include "core/analysis/holders/block_holders.h"
#include "core/base/text.h"

namespace tidemark {
namespace {

bool namesKvCache(std::string_view name) {
  return endsWithAny(name, {"past_key_values", "kv_cache", "kv_caches", "key_cache", "value_cache", "k_cache",
                            "v_cache", "cache_k", "cache_v"});
}

/// Searches see only some steps, so what they find holds for all blocks of the same origin.
void findKvCaches(const DeviceIndex& index, std::vector<Category>& categories) {
  const Recording& recording = *index.recording;
  std::vector<std::uint8_t> inCache(recording.holders.size());
  for (HolderId id(1); id < inCache.size(); ++id) {
    const Holder& holder = recording.holders[id];
    const std::string_view step = index.stacks.text(holder.step);
    inCache[id] = (inCache[holder.parent] && step != ".grad_fn") || namesKvCache(step);
  }
  if (!std::ranges::contains(inCache, 1)) return;
  const auto originOf = [&](BlockId id) {
    return recording.contexts[index.device.blocks[id].context].origin;
  };
  const BlockMask held = blocksHeldBy(index.device, inCache);
  std::vector<std::uint8_t> makesCache(recording.origins.size());
  for (BlockId id{}; id < held.size(); ++id)
    makesCache[originOf(id)] |= held[id] && originOf(id) != kNoOrigin;
  for (BlockId id{}; id < held.size(); ++id) {
    if (held[id] || makesCache[originOf(id)]) categories[id] = Category::KvCache;
  }
}

/// A job that is killed, or still runs, may have had no whole search since the block was made.
bool wasSoughtInVain(const DeviceIndex& index, BlockId id) {
  const Device& device = index.device;
  const HolderId holder = mainHolderOf(device, id);
  if (holder != kNoHolder) return !index.recording->holders[holder].isInPython;
  return !device.searches.empty() && device.searches.back().moment > device.blocks[id].born;
}

/// A block that an operator took straight from the allocator, and kept without ever making a tensor of it.
void findWorkspaces(const DeviceIndex& index, std::vector<Category>& categories) {
  const Recording& recording = *index.recording;
  if (recording.shapes.size() == 1) return;
  index.live.forEach(index.device.lastMoment(), BlockId(), [&](BlockId id) {
    const Context& context = recording.contexts[index.device.blocks[id].context];
    if (context.shape == kNoShape && recording.origins[context.origin].operatorName != kEmptyString &&
        wasSoughtInVain(index, id))
      categories[id] = Category::Workspace;
  });
}

}  // namespace

void applyKnownCategories(const DeviceIndex& index, std::vector<Category>& categories) {
  findWorkspaces(index, categories);
  findKvCaches(index, categories);
  const std::vector<Context>& contexts = index.recording->contexts;
  if (std::ranges::any_of(contexts, [](const Context& each) { return each.category.has_value(); })) {
    for (BlockId id{}; id < categories.size(); ++id)
      categories[id] = contexts[index.device.blocks[id].context].category.value_or(categories[id]);
  }
  for (const auto& [id, name] : index.device.names.all()) {
    // FSDP gathers a parameter anew for each call, and searches come upon only a few of those copies.
    const Block& block = index.device.blocks[id];
    const bool isGathered = name.category == Category::Parameters &&
                            categories[id] == Category::Communication && block.freed != kNever &&
                            contexts[block.context].module != kNoModule;
    if (!isGathered) categories[id] = name.category.value_or(categories[id]);
  }
}

}  // namespace tidemark
