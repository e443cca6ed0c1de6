#include "core/channel/channel.h"

#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <charconv>
#include <cstring>

namespace tidemark::live {
namespace {

template <class Use>
Descriptor openSocket(const std::string& name, Use use) {
  Descriptor result(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  const timeval patience{.tv_sec = 5};
  setsockopt(result.number(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  return use(result.number(), reinterpret_cast<sockaddr*>(&address), size) ? std::move(result) : Descriptor();
}

/// A request with room for one descriptor.
struct Message {
  explicit Message(Request& request) : part{&request, sizeof request} {}

  iovec part;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{
      .msg_iov = &part, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

}  // namespace

std::string agentSocketName(pid_t pid) {
  // Containers may share sockets and yet number their processes apart.
  struct stat space{};
  stat("/proc/self/ns/pid", &space);
  return "tidemark-agent-" + std::to_string(space.st_ino) + "-" + std::to_string(pid);
}

Descriptor listenOn(const std::string& name) {
  return openSocket(name, [](int socket, const sockaddr* address, socklen_t size) {
    return bind(socket, address, size) == 0 && listen(socket, SOMAXCONN) == 0;
  });
}

Descriptor connectTo(const std::string& name) {
  return openSocket(name, [](int socket, const sockaddr* address, socklen_t size) {
    return connect(socket, address, size) == 0;
  });
}

std::optional<pid_t> trustedPeer(const Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket.number(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid())
    return {};
  return peer.pid;
}

bool sendRequest(const Descriptor& socket, Request request, const Descriptor& ring) {
  Message message(request);
  cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  const int number = ring.number();
  std::memcpy(CMSG_DATA(rights), &number, sizeof number);
  return sendmsg(socket.number(), &message.header, MSG_NOSIGNAL) == sizeof request;
}

bool requestSearch(pid_t pid) {
  const Descriptor agent = connectTo(agentSocketName(pid));
  const Request request{.onlySearch = true};
  return agent && trustedPeer(agent) == pid &&
         send(agent.number(), &request, sizeof request, MSG_NOSIGNAL) == sizeof request;
}

Descriptor receiveRequest(const Descriptor& socket, Request& request) {
  const timeval patience{.tv_sec = 5};
  setsockopt(socket.number(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  Message message(request);
  if (TEMP_FAILURE_RETRY(recvmsg(socket.number(), &message.header, MSG_CMSG_CLOEXEC)) <= 0)
    return Descriptor();
  const cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  int number = -1;
  if (rights && rights->cmsg_type == SCM_RIGHTS) std::memcpy(&number, CMSG_DATA(rights), sizeof number);
  Descriptor ring(number);
  return request.protocol == Request::kProtocol ? std::move(ring) : Descriptor();
}

std::optional<Footprint> readFootprint(const Descriptor& statm, const Ring* ring) {
  static const auto kPage = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  const std::uint64_t ringBytes = ring ? ring->residentBytes() : 0;
  const bool wasSearching = ring && ring->isSearching;
  std::array<char, 64> text{};
  if (pread(statm.number(), text.data(), text.size() - 1, 0) <= 0) return {};
  Footprint pages;
  std::uint64_t sharedPages = 0;
  const char* end = &text.back();
  const char* next = text.data();
  for (std::uint64_t* figure : {&pages.virtualSize, &pages.rss, &sharedPages})
    next = std::min(std::from_chars(next, end, *figure).ptr + 1, end);
  if (pages.rss * kPage <= ringBytes) return {};  // it is exiting
  if (ring && (ring->residentBytes() != ringBytes || wasSearching || ring->isSearching)) return {};
  return Footprint{(pages.virtualSize * kPage) - (ring ? sizeof(Ring) : 0), (pages.rss * kPage) - ringBytes,
                   (pages.rss - std::min(sharedPages, pages.rss)) * kPage};
}

}  // namespace tidemark::live
