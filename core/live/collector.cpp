#include "core/live/collector.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "core/base/errors.h"
#include "core/live/sampler.h"

namespace tidemark::live {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

const char* describe(Ring::Failure failure) {
  switch (failure) {
    case Ring::Overflow: return "the recorder was stopped or could not keep up";
    case Ring::SocketClosed: return "the trainer closed the recorder's socket";
    default: return "the trainer had no memory left for it";
  }
}

struct SharedRing {
  SharedRing() : memory(memfd_create("tidemark-ring", MFD_CLOEXEC)) {
    void* address = MAP_FAILED;
    if (memory && fchmod(memory.number(), S_IRUSR | S_IWUSR) == 0 &&
        ftruncate(memory.number(), sizeof(Ring)) == 0) {
      address = mmap(nullptr, sizeof(Ring), PROT_READ | PROT_WRITE, MAP_SHARED, memory.number(), 0);
    }
    if (address == MAP_FAILED)
      throw std::system_error(errno, std::generic_category(), "cannot make shared memory");
    ring = static_cast<Ring*>(address);
  }
  SharedRing(const SharedRing&) = delete;
  ~SharedRing() { munmap(ring, sizeof(Ring)); }

  Descriptor memory;
  Ring* ring = nullptr;
};

}  // namespace

Collector::Collector(Descriptor socket, LocalProcess process, const RecordingOptions& options,
                     Callbacks callbacks)
    : socket_(std::move(socket)),
      process_(process),
      options_(options),
      callbacks_(std::move(callbacks)),
      thread_([this] {
        std::optional<Outcome> outcome = Outcome();
        try {
          outcome = run();
        } catch (const std::exception& error) {
          options_.tell(
              fmt::format("Recording stopped early, and the trainer was left alone: {}.", error.what()));
        }
        socket_ = Descriptor();
        callbacks_.ended(outcome);
        finished_ = true;
      }) {}

Collector::~Collector() {
  detach();
}

std::optional<Outcome> Collector::run() {
  const SharedRing shared;
  if (!sendRequest(socket_, {.stacks = options_.stacks}, shared.memory)) return std::nullopt;
  Transcript transcript(options_, callbacks_.chooseTarget);
  // Its agent may know better, and then says so.
  if (const std::optional<Rank> rank = process_.rank()) transcript.add(*rank);
  if (utsname system{}; uname(&system) == 0) transcript.add(About{About::Host}, system.nodename);
  collect(*shared.ring, transcript);
  // A trainer that closes all its descriptors closes the agent's too, which takes a tick to notice.
  if (!detaching_ && transcript.wantsMore() && process_.rss() > 0) std::this_thread::sleep_for(150ms);
  drain(*shared.ring, transcript);
  if (shared.ring->tail == 0) return std::nullopt;
  if (const Ring::Failure failure = shared.ring->failure; failure != Ring::None) {
    transcript.add(
        Note{true, true},
        fmt::format("The recording ends early, because {}. It is exact up to there.", describe(failure)));
  }
  const bool endedByItself = transcript.wantsMore() && shared.ring->failure == Ring::None;
  return transcript.finish(endedByItself && options_.reportEvery > 0 && callbacks_.crashed());
}

void Collector::collect(Ring& ring, Transcript& transcript) {
  constexpr int kTickMilliseconds = 10;
  Sampler sampler(process_, ring);
  auto nextFlush = Clock::now();
  auto deadline = Clock::time_point::max();
  for (bool open = true; open;) {
    // The agent never sends anything, so the socket is readable only once it is closed.
    pollfd agent{socket_.number(), POLLIN, 0};
    const bool behind = ring.head - ring.tail > Ring::kCapacity / 64;
    open = poll(&agent, 1, behind ? 0 : kTickMilliseconds) == 0 && Clock::now() < deadline;
    // Sampled first: once the agent has let go of the ring, the figures would be short by its size.
    const bool leaving = deadline != Clock::time_point::max();
    const std::vector<Sample> samples =
        ring.head > 0 && !leaving ? sampler.take(transcript.cardsInUse()) : std::vector<Sample>();
    const bool alive = poll(&agent, 1, 0) == 0;
    drain(ring, transcript);
    for (const Sample& sample : samples) {
      if (alive && ring.failure == Ring::None) transcript.add(sample);
    }
    if (Clock::now() >= nextFlush) {
      transcript.flush();
      nextFlush = Clock::now() + 25ms;
    }
    if (!leaving && (detaching_ || !transcript.wantsMore())) {
      shutdown(socket_.number(), SHUT_WR);
      deadline = Clock::now() + 2s;  // a stopped process cannot answer
    }
  }
  if (sampler.missedGpu()) {
    transcript.add(Note{},
                   "NVML is missing or does not list this process, as in many containers. So the GPU memory "
                   "that it holds outside PyTorch's allocator is not shown.");
  }
}

void Collector::drain(Ring& ring, Transcript& transcript) {
  const std::uint64_t tail = ring.tail;
  const std::uint64_t count = ring.head.load(std::memory_order_acquire) - tail;
  if (count > Ring::kCapacity) throw InputError("its shared memory was overwritten");
  for (bytes_.clear(); bytes_.size() < count;) {
    const std::uint64_t at = tail + bytes_.size();
    const auto& page = ring.pages[ring.order[at / Ring::kPageBytes % Ring::kPages] % Ring::kPages];
    bytes_ += std::string_view(page.data(), page.size()).substr(at % Ring::kPageBytes, count - bytes_.size());
  }
  ring.tail.store(tail + count, std::memory_order_release);
  if (!decoder_.decode(bytes_, [&](const Record& record) { transcript.add(record); }))
    throw InputError("its shared memory was overwritten");
}

}  // namespace tidemark::live
