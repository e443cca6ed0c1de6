#pragma once

#include <sys/socket.h>
#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "core/base/descriptor.h"

/// How agent and collector meet: over a local socket, the collector hands the agent a ring in shared
/// memory. Either one ends the recording by closing the socket, which also happens if it dies.
namespace tidemark::live {

/// The socket of `tidemark run`; empty under --standby.
constexpr const char* kLauncherVariable = "TIDEMARK_LAUNCHER";
/// The name that PyTorch gives the processes of a DataLoader, which are not recorded.
constexpr std::string_view kDataLoaderWorker = "pt_data_worker";

/// A queue of bytes with one writer and one reader. `head` and `tail` count bytes, and always stand between
/// records. The bytes lie in pages, which the writer reuses as soon as they are read. So only a reader that
/// falls behind makes the ring take much memory.
struct Ring {
  static constexpr std::size_t kPageBytes = std::size_t{64} << 10;
  static constexpr std::size_t kPages = 512;
  static constexpr std::size_t kCapacity = kPages * kPageBytes;

  /// What it adds to the writer's RSS.
  std::uint64_t residentBytes() const { return sizeof(Ring) - kCapacity + (usedPages * kPageBytes); }

  alignas(64) std::atomic<std::uint64_t> head;
  alignas(64) std::atomic<std::uint64_t> tail;
  /// Why the agent stopped early, if it did.
  enum Failure : std::uint8_t { None, Overflow, OutOfMemory, SocketClosed };
  std::atomic<Failure> failure;
  /// The memory that a search for holders takes is not the trainer's, so RSS is not read meanwhile.
  std::atomic<bool> isSearching;
  /// The pages from this one on have never been touched.
  std::atomic<std::uint16_t> usedPages;
  /// Byte n of the queue is in page `order[n / kPageBytes % kPages]`.
  std::array<std::uint16_t, kPages> order;
  alignas(4096) std::array<std::array<char, kPageBytes>, kPages> pages;
};

struct Request {
  /// An agent stays loaded for good, so it may be older than the collector.
  static constexpr std::uint32_t kProtocol = 3;
  enum class Stacks : std::uint8_t { ByLanguage, Python, All };

  std::uint32_t protocol = kProtocol;
  Stacks stacks = Stacks::ByLanguage;
  /// It asks for no recording, but for a search for holders in the one that is running.
  bool onlySearch = false;
};

/// Where the agent in process `pid` waits to be attached to.
std::string agentSocketName(pid_t pid);
/// Names are abstract: they exist only on this machine, and vanish with their process.
Descriptor listenOn(const std::string& name);
Descriptor connectTo(const std::string& name);
/// The process at the other end, if it belongs to this user.
std::optional<pid_t> trustedPeer(const Descriptor& socket);

bool sendRequest(const Descriptor& socket, Request request, const Descriptor& ring);
/// Returns whether the agent in that process could be asked. It answers in its recording.
bool requestSearch(pid_t pid);
/// Returns the ring's memory; nothing if the collector declines or stays silent.
Descriptor receiveRequest(const Descriptor& socket, Request& request);

struct Footprint {
  std::uint64_t virtualSize = 0;
  std::uint64_t rss = 0;
  /// The part of that which no file backs.
  std::uint64_t anonymous = 0;
};
/// From an open /proc/PID/statm, less the `ring`, which the process would not hold unrecorded.
std::optional<Footprint> readFootprint(const Descriptor& statm, const Ring* ring = nullptr);

}  // namespace tidemark::live
