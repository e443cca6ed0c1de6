#pragma once

#include <sys/socket.h>
#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

/// How agent and collector meet: over a local socket, the collector hands the agent a ring in shared
/// memory. Either one ends the recording by closing the socket, which also happens if it dies.
namespace tidemark::live {

/// The socket of `tidemark run`; empty under --standby.
constexpr const char* kLauncherVariable = "TIDEMARK_LAUNCHER";
/// The name that PyTorch gives the processes of a DataLoader, which are not recorded.
constexpr std::string_view kDataLoaderWorker = "pt_data_worker";

/// One writer and one reader. `head` and `tail` count bytes, and always stand between records.
struct Ring {
  static constexpr std::size_t kCapacity = std::size_t{32} << 20;

  alignas(64) std::atomic<std::uint64_t> head;
  alignas(64) std::atomic<std::uint64_t> tail;
  /// Why the agent stopped early, if it did.
  enum Failure : std::uint8_t { None, Overflow, OutOfMemory, SocketClosed };
  std::atomic<Failure> failure;
  alignas(4096) std::array<char, kCapacity> bytes;
};

struct Request {
  /// An agent stays loaded for good, so it may be older than the collector.
  static constexpr std::uint32_t kProtocol = 1;
  enum class Stacks : std::uint8_t { ByLanguage, Python, All };

  std::uint32_t protocol = kProtocol;
  Stacks stacks = Stacks::ByLanguage;
};

/// Owns a file descriptor. A trainer may close descriptors that are not its own and reuse their numbers, so
/// it is closed only if it still is the same file.
class Descriptor {
 public:
  explicit Descriptor(int number = -1);
  Descriptor(Descriptor&& other) noexcept { *this = std::move(other); }
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  int number() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  bool intact() const;

 private:
  int number_ = -1;
  ino_t inode_ = 0;
};

/// Where the agent in process `pid` waits to be attached to.
std::string agentSocketName(pid_t pid);
/// Names are abstract: they exist only on this machine, and vanish with their process.
Descriptor listenOn(const std::string& name);
Descriptor connectTo(const std::string& name);
/// The process at the other end, if it belongs to this user.
std::optional<pid_t> trustedPeer(const Descriptor& socket);

bool sendRequest(const Descriptor& socket, Request request, const Descriptor& ring);
/// Returns the ring's memory; nothing if the collector declines or stays silent.
Descriptor receiveRequest(const Descriptor& socket, Request& request);

struct Footprint {
  std::uint64_t virtualSize = 0;
  std::uint64_t rss = 0;
};
/// From an open /proc/PID/statm, less `ringBytes`, which the process would not hold unrecorded.
std::optional<Footprint> readFootprint(const Descriptor& statm, std::size_t ringBytes = sizeof(Ring));

}  // namespace tidemark::live
