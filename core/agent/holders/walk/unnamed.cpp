#include "core/agent/holders/walk/unnamed.h"

namespace tidemark::agent {
namespace {

class Leftovers {
 public:
  explicit Leftovers(Walk& walk) : walk_(walk) {
    // A new object is the last of the youngest generation, so it leads to the start of that list.
    const Object newest = Object::owned(python().newList(0));
    if (!newest) return;
    const char* youngest = nextLink(pointerTo<char>(numberOf(newest.get()) - PythonLayout::kCollectorLinks));
    for (std::size_t generation = 0; generation < PythonLayout::kGenerations; ++generation) {
      const char* start = youngest + (generation * PythonLayout::kGenerationBytes);
      for (char* links = nextLink(start); links != start && walk.goesOn(); links = nextLink(links)) {
        __builtin_prefetch(links + 1024);  // objects mostly follow each other in memory too
        auto* object = reinterpret_cast<PyObject*>(links + PythonLayout::kCollectorLinks);
        if (object == newest.get() || walk.hasSeen(object) || fieldOf<std::uint32_t>(object, 0) == 0)
          continue;
        objects.push_back(object);
        referrers_.try_emplace(object);
      }
    }
  }

  void countReferences() {
    const Visit count = [](PyObject* referent, void* context) -> int {
      auto& self = *static_cast<Leftovers*>(context);
      if (const auto found = self.referrers_.find(referent); found != self.referrers_.end()) {
        ++found->second.count;
        found->second.one = self.current_;
      }
      return !self.walk_.goesOn();
    };
    for (PyObject* object : objects) {
      if (const auto traverse = walk_.classes.of(current_ = object).traverse; traverse && walk_.goesOn())
        traverse(object, count, this);
    }
  }

  bool isHeldFromOutside(PyObject* object) const {
    return fieldOf<std::uint32_t>(object, 0) > referrers_.at(object).count;
  }

  /// Goes from referrer to referrer until it comes round. Of that cycle, it picks an instance of a Python
  /// class if it can, and the same one in every cycle of the same make.
  PyObject* cycleAbove(PyObject* object) {
    const std::uint32_t climb = ++climbs_;
    while (referrers_.at(object).climb != climb) {
      Referrers& referrers = referrers_.at(object);
      // The walk skips some references, so an earlier climb's cycle need not have led here. This one would
      // end on the way to that cycle, and never come round.
      if (!referrers.one || referrers.climb != 0) return object;
      const std::uint32_t above = referrers_.at(referrers.one).climb;
      referrers.climb = climb;
      if (above != 0 && above != climb) return object;
      object = referrers.one;
    }
    const auto rank = [](const PyObject* each) {
      const bool builtIn =
          !(fieldOf<unsigned long>(typeOf(each), PythonLayout::kTypeFlags) & PythonLayout::kHeapType);
      return std::pair(builtIn,
                       std::string_view(fieldOf<const char*>(typeOf(each), PythonLayout::kTypeName)));
    };
    PyObject* best = object;
    for (PyObject* each = referrers_.at(object).one; each != object; each = referrers_.at(each).one)
      best = std::ranges::min(best, each, {}, rank);
    return best;
  }

  MappedVector<PyObject*> objects;

 private:
  /// Among the leftovers.
  struct Referrers {
    PyObject* one = nullptr;
    std::uint32_t count = 0;
    /// The call of cycleAbove() that came by, counted from 1.
    std::uint32_t climb = 0;
  };

  Walk& walk_;
  MappedMap<PyObject*, Referrers> referrers_;
  PyObject* current_ = nullptr;
  std::uint32_t climbs_ = 0;
};

bool follow(Walk& walk, PyObject* object) {
  if (walk.hasSeen(object)) return false;
  walk.addRoot(object, Walk::Link::Unnamed, {});
  walk.finish();
  return true;
}

}  // namespace

void followUnnamed(Walk& walk) {
  Leftovers leftovers(walk);
  leftovers.countReferences();
  // Tensors come last, since C++ refers to many that Python holds too, such as the parameters in a graph.
  for (const bool withTensors : {false, true}) {
    const auto isDue = [&](PyObject* object) {
      return walk.goesOn() && !walk.hasSeen(object) &&
             (withTensors || walk.classes.of(object).kind != ClassFacts::Kind::Tensor);
    };
    // Python's collector tells them apart in the same way: a cycle has no reference from outside.
    for (PyObject* object : leftovers.objects) {
      if (!isDue(object) || !leftovers.isHeldFromOutside(object) || !follow(walk, object)) continue;
      // But a reference from an autograd node only seems to come from outside.
      Walk::Root& root = walk.roots.back();
      if (root.closingLink != Walk::Link::Part) root.closesCycle = Walk::kNone;
    }
    for (PyObject* object : leftovers.objects) {
      if (isDue(object)) follow(walk, leftovers.cycleAbove(object));
    }
  }
}

}  // namespace tidemark::agent
