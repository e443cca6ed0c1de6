#include "core/index/device_index.h"

namespace tidemark {
namespace {

const BlockMask kEveryBlock;

}  // namespace

DeviceIndex::DeviceIndex(std::shared_ptr<const Recording> recording, std::size_t deviceSlot, Hints hints)
    : recording(std::move(recording)),
      stacks(this->recording->stacks),
      device(this->recording->devices.at(deviceSlot)),
      hints(std::move(hints)),
      sites(stacks, this->hints.ownPaths),
      live(device),
      levels(device, kEveryBlock) {}

const Roles& DeviceIndex::roles() const {
  return roles_.get([&] { return Roles(stacks, sites); });
}

}  // namespace tidemark
