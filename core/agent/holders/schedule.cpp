#include "core/agent/holders/schedule.h"

#include <sys/syscall.h>

#include "core/agent/holders/search.h"

namespace tidemark::agent {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

const Clock::time_point kLoaded = Clock::now();

Clock::duration age() {
  return Clock::now() - kLoaded;
}

/// What only a whole search could explain.
struct Unexplained {
  bool hasGrownSince(const Unexplained& before) const {
    constexpr std::uint64_t kLeastRise = 16;
    return blocks >= before.blocks + kLeastRise || heapSamples >= before.heapSamples + kLeastRise;
  }

  std::uint64_t blocks = 0;
  std::uint64_t heapSamples = 0;
};

/// The time that one kind of search has taken.
struct Account {
  /// Whether one more would leave it within a hundredth of the run, and its allowance.
  bool affordsMore() const { return (spent.load() + last.load() - allowance) * 100 <= age(); }
  /// The same for half of that share, so that there is some left when the program changes.
  bool hasToSpare() const { return (spent.load() + last.load()) * 200 <= age(); }
  void charge(Clock::duration cost) {
    last = cost;
    spent = spent.load() + cost;
  }

  Clock::duration allowance{};
  std::atomic<Clock::duration> last{};
  std::atomic<Clock::duration> spent{};
};

enum class Reach : std::uint8_t { None, Near, Whole };

// The allowance is for a short run, which would end before it had earned a search.
constinit Account nearSearches{.allowance = 40ms};
constinit Account wholeSearches{.last = Clock::duration(60ms)};
std::atomic<Reach> wanted = Reach::None;
std::atomic<bool> searching = false;
std::atomic<bool> cued = false;
std::atomic<bool> mainThreadIsAsked = false;
/// The process that has a helper thread, since a forked child inherits this but not the thread.
std::atomic<pid_t> helperIn = 0;
/// Of the last search.
std::atomic<Clock::time_point> lastEnd;
std::atomic<std::uint64_t> allocationsAtLast = 0;
std::atomic<std::uint64_t> searchedSerial = 0;
/// Of the last whole search of this recording. Guarded by the GIL.
struct WholeSearch {
  Clock::time_point time;
  Unexplained unexplained;
};
constinit std::optional<WholeSearch> lastWhole;

bool canSearch() {
  return PythonApi::get() && python().layout && python().running() && currentSerial() != 0;
}

void want(Reach reach) {
  for (Reach now = wanted; now < reach && !wanted.compare_exchange_weak(now, reach);) {
  }
}

SearchCue countsNow() {
  SearchCue counts;
  withRecorder([&](Recorder& recorder) { counts = recorder.searchCue; });
  return counts;
}

/// The first searches can use up a short run's share before its loop has kept anything. So a quick one is
/// also allowed whenever the allocations have grown fourfold, which happens only a few times in any run.
bool affordsNearSearch() {
  constexpr Clock::duration kQuick = 100ms;
  return nearSearches.affordsMore() ||
         (nearSearches.last.load() < kQuick && countsNow().allocations() > 4 * allocationsAtLast);
}

bool collectorIsRunning() {
  // Not knowing counts as running: its lists and objects are then half taken apart.
  static const int* flag = nullptr;
  if (!flag) flag = findCollectorFlag();
  return !flag || *flag != 0;
}

Unexplained unexplainedBeside(std::uint64_t blocksFound) {
  Unexplained rest;
  withRecorder([&](Recorder& recorder) {
    rest = {std::max(recorder.searchCue.liveBlocks(), blocksFound) - blocksFound, recorder.heap.size()};
  });
  return rest;
}

/// A short run can afford no whole search. It still gets one if many blocks have no holder nearby.
bool needsFirstWholeSearch(const Unexplained& now) {
  constexpr std::size_t kManyBlocks = 16;
  return wholeSearches.spent.load() == 0s && now.blocks >= kManyBlocks;
}

/// Every rank of a job waits for each one's search, so a program that does not grow gets few.
bool isTimeForWholeSearch(const Unexplained& now) {
  return wholeSearches.affordsMore() &&
         (!lastWhole || now.hasGrownSince(lastWhole->unexplained) || Clock::now() - lastWhole->time >= 5min);
}

void searchAtExit(PyObject* /*none*/);

/// Needs the GIL, which also guards its state.
void searchIfWanted(bool atExit = false) {
  static HolderSearch* search = nullptr;  // never destroyed, since the interpreter may be gone by then
  if (wanted == Reach::None || searching || !canSearch()) return;
  const std::optional<TorchClasses> torch = TorchClasses::find();
  if (!torch || collectorIsRunning()) return;

  searching = true;
  cued = false;
  const Reach reach = wanted.exchange(Reach::None);
  const Clock::time_point began = Clock::now();
  std::optional<Clock::time_point> wentFar;
  const auto goesFar = [&](std::size_t blocksFound) {
    const Unexplained now = unexplainedBeside(blocksFound);
    if (reach == Reach::Whole || isTimeForWholeSearch(now) || needsFirstWholeSearch(now)) {
      wentFar = Clock::now();
      lastWhole = {*wentFar, now};
    }
    return wentFar.has_value();
  };
  try {
    if (const Object atexit = importedModule("atexit"); atexit && !search) {
      if (const Object hook = newFunction<searchAtExit>("find_holders"))
        Object::owned(python().callMethod(atexit.get(), "register", "OO", hook.get(), python().none));
    }
    if (const std::uint64_t serial = currentSerial(); searchedSerial.exchange(serial) != serial) {
      delete std::exchange(search, new HolderSearch);
      lastWhole.reset();
    }
    if (search) search->run(*torch, atExit, goesFar);
  } catch (const std::bad_alloc&) {
    // The program may be short of memory, and the recording can go on without this search.
    withRecorder([](Recorder& recorder) { recorder.ring.write(live::Search{live::Search::CutShort}); });
  }
  const Clock::time_point ended = lastEnd = Clock::now();
  if (reach == Reach::Near) nearSearches.charge(wentFar.value_or(ended) - began);
  if (reach == Reach::Near && wentFar) wholeSearches.charge(ended - *wentFar);
  allocationsAtLast = countsNow().allocations();
  searching = false;
}

void searchAtExit(PyObject* /*none*/) {
  if (const Object error = Object::borrowed(python().sysAttribute("last_value")))
    withRecorder([name = error.type().name()](Recorder& recorder) {
      recorder.ring.write(live::About{live::About::Exception}, name);
    });
  want(Reach::Whole);
  searchIfWanted(true);
}

/// Python does it between two of the program's instructions.
void searchOnMainThread() {
  const auto run = [](void*) {
    mainThreadIsAsked = false;
    searchIfWanted();
    return 0;
  };
  if (!mainThreadIsAsked.exchange(true) && python().addPendingCall(run, nullptr) != 0)
    mainThreadIsAsked = false;
}

void searchOnHelper() {
  if (helperIn.exchange(getpid()) == getpid()) return;
  startThread([](void*) -> void* {
    if (python().running()) {
      const int state = python().takeGil();
      searchIfWanted();
      python().releaseGil(state);
    }
    helperIn = 0;
    return nullptr;
  });
}

}  // namespace

[[gnu::cold, gnu::noinline]] void searchSoon() {
  cued = true;
  if (!canSearch() || !affordsNearSearch()) return;
  want(Reach::Near);
  syscall(SYS_gettid) == getpid() ? searchOnMainThread() : searchOnHelper();
}

void searchIfDue() {
  if (!canSearch()) return;
  // The main thread has not got to it, so it may be waiting for something.
  if (wanted != Reach::None) return searchOnHelper();
  const bool changed = countsNow().allocations() != allocationsAtLast || searchedSerial != currentSerial();
  const bool isTime = Clock::now() - lastEnd.load() >= std::min<Clock::duration>(age() / 10, 10s);
  if (cued ? !affordsNearSearch() : !(changed && isTime && nearSearches.hasToSpare())) return;
  want(Reach::Near);
  searchOnMainThread();
}

[[gnu::cold, gnu::noinline]] void searchAndWait(Occasion occasion) {
  constexpr int kFreeOoms = 3;
  static std::atomic<int> ooms = 0;
  if (!canSearch()) return;
  // A program may catch thousands, as when it looks for the largest batch.
  const bool isFree = occasion != Occasion::OutOfMemory || ooms++ < kFreeOoms;
  if (!isFree && !nearSearches.affordsMore()) return;
  want(isFree ? Reach::Whole : Reach::Near);
  if (python().holdsGil()) return searchIfWanted();
  // This thread may hold a lock of PyTorch's, for which the one with the GIL waits. So it must be able to
  // give up.
  for (const auto end = Clock::now() + 2s; (wanted != Reach::None || searching) && Clock::now() < end;) {
    if (wanted != Reach::None) searchOnHelper();
    std::this_thread::sleep_for(1ms);
  }
}

}  // namespace tidemark::agent
