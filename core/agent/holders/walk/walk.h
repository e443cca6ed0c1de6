#pragma once

#include <chrono>

#include "core/agent/api/tensor_reader.h"
#include "core/agent/holders/walk/address_set.h"
#include "core/agent/holders/walk/classes.h"

namespace tidemark::agent {

/// A breadth-first search from the roots that it is given, through Python's objects, tensors and autograd
/// graphs. The first path to anything is the one that counts, so earlier roots win over later ones. It needs
/// the GIL, takes no reference, and makes no names: see Paths for those.
class Walk {
 public:
  using Index = std::uint32_t;
  using Clock = std::chrono::steady_clock;
  static constexpr Index kNone = ~Index{0};

  /// How something was reached from what came before.
  enum class Link : std::uint8_t {
    /// These three have nothing before them, and their `from` is a place in `roots`.
    Variable,
    Globals,
    Unnamed,
    Reference,
    /// The dict in which a module keeps its children, parameters or buffers.
    Table,
    Class,
    Gradient,
    Graph,
    /// It belongs to what came before, and needs no name: the next node, a saved tensor, an array's base.
    Part,
    /// What a saved_tensors_hook packed.
    Packed,
  };
  enum class Is : std::uint8_t { Object, Tensor, Node };

  struct Reached {
    const void* address;
    Index from;
    Link link;
    Is is;

    bool isRoot() const { return link <= Link::Unnamed; }
    PyObject* object() const { return pointerTo<PyObject>(numberOf(address)); }
  };
  struct Root {
    std::string name;
    /// The last thing on a path that leads back to the root, and the link from there.
    Index closesCycle = kNone;
    Link closingLink = Link::Reference;
  };
  /// A block that is, or belongs to, what was reached.
  struct Find {
    Index at;
    live::Held held;
  };

  Walk(const TorchClasses& torch, Clock::time_point deadline);

  /// The search does not go through it. It can still be given as a root.
  void fence(const PyObject* object) { seen_.add(object); }
  bool hasSeen(const PyObject* object) { return seen_.contains(object); }
  void addRoot(PyObject* object, Link link, std::string name);

  /// Follows all references from the roots so far. What is put off gets its turn in the calls below.
  void followReferences();
  /// Put off, since a variable that holds a tensor says more than a graph that also does.
  void followGraphs();
  /// Also the rest of huge containers, which are put off so that they cannot use up the time.
  void finish();
  /// From instances to their classes, which mostly have better names through their modules.
  void followClasses();
  /// Adds the large blocks, such as Python's arenas, in which much of what was reached lies.
  void findArenas();

  /// What is found from now on is marked as far.
  void goFar();
  bool isCutShort() const { return cutShort_; }
  /// Counts some work. Returns whether there is time for more.
  bool goesOn(std::uint32_t work = 1);

  Classes classes;
  TensorReader reader;

  MappedVector<Reached> reached;
  std::vector<Root> roots;
  MappedVector<Find> finds;
  std::size_t tensorBlocks = 0;
  std::vector<PyObject*> modules;
  std::vector<PyObject*> optimizers;
  /// Of all functions that were reached.
  MappedVector<const void*> codes;

 private:
  bool reach(const void* address, Index from, Link link, Is is);
  bool reachObject(PyObject* object, Index from, Link link);
  void reachSoon(PyObject* object, Index from);
  void reachOldestPending();
  void reachPending();
  void expand(Index at);
  void expandObject(Index at);
  void traverse(Index at, std::size_t mostReferents);
  void expandModules();
  bool expandTensor(Index at, ForeignMemory::Word impl);
  void addGraph(ForeignMemory::Word node, Index from);
  void expandNode(Index at, const TensorReader::NodeFacts& facts);
  void findStorage(Index at, const Storage& storage, const TensorReader::TensorFacts* tensor);
  void findInHeap(Index at, std::uintptr_t address);
  std::uintptr_t largeBlockAround(std::uintptr_t address) const;

  Clock::time_point deadline_;
  std::uint32_t workSinceClock_ = 0;
  bool cutShort_ = false;
  bool isFar_ = false;

  AddressSet seen_;
  HashSet<std::uint64_t> storages_;
  Index next_ = 0;
  /// The newest unnamed root, which may be part of a cycle.
  const void* watched_ = nullptr;

  /// References that wait while the processor fetches their objects. They are reached in their order, and
  /// before anything else is.
  struct Pending {
    PyObject* object;
    Index from;
  };
  std::array<Pending, 32> pending_{};
  std::size_t firstPending_ = 0;
  std::size_t endPending_ = 0;

  struct Graph {
    ForeignMemory::Word node;
    std::uint64_t sequence;
    Index from;
  };
  std::vector<Graph> graphs_;
  std::vector<Index> newModules_;
  std::vector<Index> hugeContainers_;
  std::vector<Index> firstInstances_;
  /// Every so many objects, to tell who fills an arena.
  MappedVector<Index> polled_;
  std::uint32_t untilPoll_ = 1;
  /// The start and end of each of the heap's large blocks, in order.
  std::vector<std::pair<std::uintptr_t, std::uintptr_t>> largeBlocks_;
};

}  // namespace tidemark::agent
