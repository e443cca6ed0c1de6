#include "core/agent/holders/walk/walk.h"

namespace tidemark::agent {
namespace {

using Kind = ClassFacts::Kind;

constexpr std::size_t kMostReached = 4'000'000;
constexpr std::size_t kHugeContainer = 50'000;
constexpr std::uint32_t kMostFieldBytes = 256;
/// In visits of a plain object.
constexpr std::uint32_t kWorkOfKernelCopy = 32;

}  // namespace

Walk::Walk(const TorchClasses& torch, Clock::time_point deadline) : classes(torch), deadline_(deadline) {
  withRecorder([&](Recorder& recorder) {
    for (const auto& [start, bytes] : recorder.heap.large()) largeBlocks_.emplace_back(start, start + bytes);
  });
}

bool Walk::goesOn(std::uint32_t work) {
  constexpr std::uint32_t kWorkBetweenClocks = 4096;
  workSinceClock_ += work;
  if (workSinceClock_ >= kWorkBetweenClocks) {
    workSinceClock_ = 0;
    cutShort_ |= Clock::now() > deadline_ || reached.size() > kMostReached;
  }
  return !cutShort_;
}

void Walk::goFar() {
  isFar_ = true;
  // Pages that are never touched cost nothing, while growing would touch each twice.
  reached.reserve(kMostReached / 2);
}

void Walk::addRoot(PyObject* object, Link link, std::string name) {
  if (!seen_.add(object) && link != Link::Globals) return;
  reached.push_back({object, static_cast<Index>(roots.size()), link, Is::Object});
  roots.push_back({std::move(name)});
  if (classes.of(object).kind == Kind::Module) newModules_.push_back(reached.size() - 1);
  watched_ = link == Link::Unnamed ? object : nullptr;
}

bool Walk::reach(const void* address, Index from, Link link, Is is) {
  if (seen_.add(address)) {
    reached.push_back({address, from, link, is});
    return true;
  }
  if (address == watched_ && roots.back().closesCycle == kNone) {
    roots.back().closesCycle = from;
    roots.back().closingLink = link;
  }
  return false;
}

bool Walk::reachObject(PyObject* object, Index from, Link link) {
  // A prime, so that it does not fall in step with the fields of records.
  constexpr std::uint32_t kObjectsPerPoll = 31;
  const bool isPolled = --untilPoll_ == 0;
  if (isPolled) untilPoll_ = kObjectsPerPoll;
  // Most objects are numbers and texts. One matters only if it is a block by itself, or speaks for an arena.
  const Kind kind = classes.of(object).kind;
  if (kind == Kind::Leaf && !HeapSamples::mayHold(numberOf(object)) &&
      (!isPolled || fieldOf<std::uint32_t>(object, 0) != 1))
    return false;
  // A tensor shows the collector the context of its custom function.
  if (kind == Kind::Context && link == Link::Reference &&
      classes.of(reached[from].object()).kind == Kind::Tensor)
    link = Link::Graph;
  if (!reach(object, from, link, Is::Object)) return false;
  if (kind == Kind::Module) newModules_.push_back(reached.size() - 1);
  if (isPolled) polled_.push_back(reached.size() - 1);
  return true;
}

inline void Walk::reachOldestPending() {
  const Pending oldest = pending_[firstPending_++ % pending_.size()];
  reachObject(oldest.object, oldest.from, Link::Reference);
  // A model is taken once all references of what leads to it are.
  if (!newModules_.empty() && firstPending_ != endPending_ &&
      pending_[firstPending_ % pending_.size()].from != oldest.from)
    expandModules();
}

inline void Walk::reachSoon(PyObject* object, Index from) {
  __builtin_prefetch(object);
  pending_[endPending_++ % pending_.size()] = {object, from};
  if (endPending_ - firstPending_ == pending_.size()) reachOldestPending();
}

void Walk::reachPending() {
  while (firstPending_ != endPending_) reachOldestPending();
  if (!newModules_.empty()) expandModules();
}

void Walk::followReferences() {
  for (reachPending(); next_ < reached.size() && goesOn();) {
    constexpr Index kAhead = 16;
    if (next_ + kAhead < reached.size()) {
      const std::uintptr_t ahead = numberOf(reached[next_ + kAhead].address);
      __builtin_prefetch(pointerTo(ahead - PythonLayout::kCollectorLinks));
      __builtin_prefetch(pointerTo(ahead + (2 * PythonLayout::kObjectHeader)));
    }
    expand(next_++);
    if (next_ == reached.size()) reachPending();
  }
}

void Walk::followGraphs() {
  for (followReferences(); !graphs_.empty(); followReferences()) {
    // The oldest first. A state that is carried from step to step then gets the history, and not each result
    // that was computed from it.
    std::vector<Graph> graphs = std::exchange(graphs_, {});
    std::ranges::stable_sort(graphs, {}, &Graph::sequence);
    for (const Graph& graph : graphs) {
      reach(pointerTo(graph.node), graph.from, Link::Graph, Is::Node);
      followReferences();
    }
  }
}

void Walk::finish() {
  for (followGraphs(); !hugeContainers_.empty(); followGraphs()) {
    for (const Index at : std::exchange(hugeContainers_, {}))
      traverse(at, std::numeric_limits<std::size_t>::max());
  }
}

void Walk::followClasses() {
  for (finish(); !firstInstances_.empty(); finish()) {
    for (const Index at : std::exchange(firstInstances_, {}))
      reachObject(typeOf(reached[at].object()), at, Link::Class);
  }
}

void Walk::expand(Index at) {
  const std::uintptr_t address = numberOf(reached[at].address);
  if (reached[at].is == Is::Object) return expandObject(at);
  reachPending();
  findInHeap(at, address);
  goesOn(kWorkOfKernelCopy);
  if (reached[at].is == Is::Node) return expandNode(at, reader.node(address));
  expandTensor(at, address);
}

void Walk::expandObject(Index at) {
  PyObject* const object = reached[at].object();
  const std::uintptr_t address = numberOf(object);
  ClassFacts& known = classes.of(object);
  if (std::exchange(known.isUnexplored, false)) firstInstances_.push_back(at);
  const ClassFacts facts = known;
  if (facts.kind == Kind::Type && !python().isCollected(object)) return;  // it is built in

  findInHeap(at, facts.traverse ? address - PythonLayout::kCollectorLinks : address);
  // An object that owns a block, as a list or an array does, has its address among its fields.
  if (facts.kind != Kind::Leaf && facts.kind != Kind::Function && facts.kind != Kind::Type) {
    for (std::size_t offset = PythonLayout::kObjectHeader;
         offset + sizeof(void*) <= std::min(facts.bytes, kMostFieldBytes); offset += sizeof(void*))
      findInHeap(at, fieldOf<std::uintptr_t>(object, offset));
  }

  if (facts.kind != Kind::Plain && facts.kind != Kind::Function && facts.kind != Kind::Leaf) reachPending();
  switch (facts.kind) {
    case Kind::Function: codes.push_back(fieldOf<const void*>(object, PythonLayout::kFunctionCode)); break;
    case Kind::Optimizer: optimizers.push_back(object); break;
    case Kind::Saved:
      expandNode(at, reader.saved(reader.memory.word(address + PythonLayout::kObjectHeader)));
      break;
    case Kind::Context: expandNode(at, reader.context(address, facts.bytes)); break;
    case Kind::Node: addGraph(reader.memory.word(address + PythonLayout::kObjectHeader), at); break;
    case Kind::Array:
      if (auto* base = fieldOf<PyObject*>(object, PythonLayout::kArrayBase))
        reachObject(base, at, Link::Part);
      break;
    case Kind::Storage:
      for (const std::size_t offset : TorchLayout::kObjectTensor)
        findStorage(at, reader.storage(reader.memory.word(address + offset)), nullptr);
      break;
    case Kind::Tensor:
      goesOn(kWorkOfKernelCopy);
      // A wrapper such as DTensor has its memory in another tensor, and may hide that from the collector.
      if (!expandTensor(at, numberOf(TorchApi::get().tensorOf(object).impl))) {
        forEachMember(object, [&](const char*, PyObject* member) {
          if (member) reachObject(member, at, Link::Reference);
        });
      }
      break;
    default: break;
  }
  if (facts.traverse) traverse(at, kHugeContainer);
}

void Walk::traverse(Index at, std::size_t mostReferents) {
  PyObject* const object = reached[at].object();
  struct Visitor {
    Walk& walk;
    Index at;
    const PyObject* type;
    std::size_t left;
  } visitor{*this, at, typeOf(object), mostReferents};
  // An exception must not pass through Python's code.
  const Visit visit = [](PyObject* referent, void* context) noexcept -> int {
    auto& [walk, from, type, left] = *static_cast<Visitor*>(context);
    try {
      if (referent != type) walk.reachSoon(referent, from);
    } catch (const std::bad_alloc&) {
      walk.cutShort_ = true;
    }
    return --left == 0 || !walk.goesOn();
  };
  classes.of(object).traverse(object, visit, &visitor);
  if (visitor.left == 0) hugeContainers_.push_back(at);
}

/// A whole model is taken at once. Otherwise its optimizer would be the shorter way to its parameters.
void Walk::expandModules() {
  for (std::size_t i = 0; i < newModules_.size() && goesOn(kWorkOfKernelCopy); ++i) {
    const Index owner = newModules_[i];
    const Object module = Object::borrowed(reached[owner].object());
    modules.push_back(module.get());
    for (const char* name : {"_modules", "_parameters", "_buffers"}) {
      const Object table = module.field(name);
      if (!table.isA(python().dictType) || !reachObject(table.get(), owner, Link::Table)) break;
      const Index from = reached.size() - 1;
      for (const Object& value : table.elements()) reachObject(value.get(), from, Link::Reference);
    }
  }
  newModules_.clear();
}

/// Returns whether it has memory of its own.
bool Walk::expandTensor(Index at, ForeignMemory::Word impl) {
  const TensorReader::TensorFacts* tensor = reader.tensor(impl);
  if (!tensor) return false;
  findStorage(at, tensor->storage, tensor);
  if (tensor->gradient != 0) reach(pointerTo(tensor->gradient), at, Link::Gradient, Is::Tensor);
  addGraph(tensor->node, at);
  if (tensor->storage.data != 0) return true;
  for (const ForeignMemory::Word part : tensor->parts) reach(pointerTo(part), at, Link::Part, Is::Tensor);
  if (PyObject* wrapper =
          reached[at].is == Is::Tensor ? trackedObjectAt(reader.memory, tensor->pyObject) : nullptr)
    reachObject(wrapper, at, Link::Part);
  return false;
}

void Walk::addGraph(ForeignMemory::Word node, Index from) {
  if (ForeignMemory::mayBeAddress(node) && !seen_.contains(pointerTo(node)))
    graphs_.push_back({node, reader.sequenceOf(node), from});
}

void Walk::expandNode(Index at, const TensorReader::NodeFacts& facts) {
  for (const ForeignMemory::Word next : facts.next) reach(pointerTo(next), at, Link::Part, Is::Node);
  for (const ForeignMemory::Word tensor : facts.tensors) reach(pointerTo(tensor), at, Link::Part, Is::Tensor);
  for (const ForeignMemory::Word address : facts.objects) {
    PyObject* object = trackedObjectAt(reader.memory, address);
    if (!object) continue;
    if (facts.className != "PyNode") {
      reachObject(object, at, Link::Packed);
    } else if (classes.of(object).kind == Kind::Context) {
      reachObject(object, at, Link::Part);
    }
  }
}

void Walk::findStorage(Index at, const Storage& storage, const TensorReader::TensorFacts* tensor) {
  if (!storage.isRecorded() || !storages_.insert(storage.data).second) return;
  live::Held held{.device = storage.device.code(), .address = storage.data, .far = isFar_};
  if (tensor) {
    held.tensorBytes = tensor->bytes;
    withRecorder([&](Recorder& recorder) { held.shape = recorder.identities.numberShape(tensor->shape); });
  }
  finds.push_back({at, held});
  ++tensorBlocks;
  // Borrowed memory, as from NumPy, and pinned memory are part of the heap.
  if (storage.device.type != TorchDevice::kCpu) return;
  const std::uintptr_t block = storage.ownsData ? 0 : largeBlockAround(storage.data);
  held.address = block != 0 ? block : storage.data;
  held.inHeap = true;
  if (HeapSamples::mayHold(held.address)) finds.push_back({at, held});
}

void Walk::findInHeap(Index at, std::uintptr_t address) {
  if (address % 16 == 0 && ForeignMemory::mayBeAddress(address) && HeapSamples::mayHold(address))
    finds.push_back({at, {.address = address, .inHeap = true, .far = isFar_}});
}

/// 0 if there is none.
std::uintptr_t Walk::largeBlockAround(std::uintptr_t address) const {
  const auto block =
      std::ranges::upper_bound(largeBlocks_, address, {}, [](const auto& each) { return each.second; });
  return block != largeBlocks_.end() && block->first <= address ? block->first : 0;
}

void Walk::findArenas() {
  // A thousand objects or so. Fewer may be strays among those of a library that was not searched.
  constexpr std::size_t kLeastPolled = 32;
  HashMap<std::uintptr_t, std::vector<Index>> byArena;
  for (const Index at : polled_) {
    if (const std::uintptr_t arena = largeBlockAround(numberOf(reached[at].address)))
      byArena[arena].push_back(at);
  }
  // Those of one holder were reached one after the other, so if one holder has most, it has the middle one.
  for (const auto& [arena, objects] : byArena) {
    if (objects.size() >= kLeastPolled)
      finds.push_back({objects[objects.size() / 2], {.address = arena, .inHeap = true, .far = isFar_}});
  }
}

}  // namespace tidemark::agent
