#include "core/live/process/injector.h"

#include <cpuid.h>
#include <dlfcn.h>
#include <elf.h>
#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <thread>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/channel/elf_symbols.h"

// The thread is given a signal frame that holds its registers, and dlopen() returns into rt_sigreturn. So it
// is changed by a single call and restores itself: killing the injector at any moment leaves it whole.
// NOLINTBEGIN(performance-no-int-to-ptr)
namespace tidemark::live {
namespace {

using namespace std::chrono_literals;
using namespace std::string_view_literals;

constexpr std::string_view kAlternative =
    "Start the trainer with 'tidemark run --standby -- COMMAND' instead: that costs nothing until you "
    "attach, and needs no ptrace.";

[[noreturn]] void refuse(std::string_view reason) {
  throw InputError(fmt::format("Cannot attach: {}. {}", reason, kAlternative));
}

void check(long result) {
  if (result < 0) refuse("ptrace failed: " + std::generic_category().message(errno));
}

struct Gadgets {
  Address dlopen = 0;
  int flags = RTLD_NOW | RTLD_GLOBAL;
  Address sigreturn = 0;
};

Gadgets findGadgets(LocalProcess process, const std::vector<Mapping>& mappings) {
  Gadgets gadgets;
  for (const Mapping& mapping : mappings) {
    if (!startsWithAny(baseName(mapping.path), {"libc.so", "libc-2."})) continue;
    if (mapping.path.ends_with(" (deleted)")) refuse("its C library was upgraded while it ran");
    if (mapping.offset == 0 && gadgets.dlopen == 0) {
      const auto found =
          findFunctions(process.path("root") + mapping.path, {"dlopen\0"sv, "__libc_dlopen_mode\0"sv});
      if (!found[0].empty()) gadgets.dlopen = mapping.first + found[0][0];
      if (found[0].empty() && !found[1].empty()) {  // before glibc 2.34
        gadgets.dlopen = mapping.first + found[1][0];
        gadgets.flags |= std::numeric_limits<int>::min();
      }
    }
    if (!mapping.executable || gadgets.sigreturn != 0) continue;
    std::string code(mapping.end - mapping.first, '\0');
    std::ifstream(process.path("root") + mapping.path)
        .seekg(static_cast<std::streamoff>(mapping.offset))
        .read(code.data(), std::ssize(code));
    // mov $15, %eax (or %rax); syscall
    const std::size_t at =
        std::min(code.find("\xb8\x0f\0\0\0\x0f\x05"sv), code.find("\xc7\xc0\x0f\0\0\0\x0f\x05"sv));
    if (at != std::string::npos) gadgets.sigreturn = mapping.first + at;
  }
  if (gadgets.dlopen == 0 || gadgets.sigreturn == 0) refuse("it does not use a glibc that Tidemark can call");
  return gadgets;
}

/// Whether it was stopped in a system call that then starts over. The results are ERESTARTSYS and its kin.
bool willRestart(const user_regs_struct& registers) {
  const auto result = static_cast<long>(registers.rax);
  return static_cast<long>(registers.orig_rax) >= 0 && result <= -512 && result >= -516;
}

bool isLoader(const Mapping& mapping) {
  return baseName(mapping.path).starts_with("ld-");
}

/// Whether the thread is inside the loader, also if that has called other code, such as a library's
/// constructors. The loader's locks lie in its own data, and name their owner.
bool holdsLoaderLock(pid_t thread, const std::vector<Mapping>& mappings) {
  for (const Mapping& mapping : mappings) {
    if (!isLoader(mapping) || !mapping.writable) continue;
    std::string data(mapping.end - mapping.first, '\0');
    const iovec local{data.data(), data.size()};
    const iovec remote{reinterpret_cast<void*>(mapping.first), data.size()};
    if (process_vm_readv(thread, &local, 1, &remote, 1, 0) < 0) refuse("its memory cannot be read");
    for (std::size_t at = 0; at + sizeof(pthread_mutex_t) <= data.size(); at += alignof(pthread_mutex_t)) {
      __pthread_mutex_s lock{};
      std::memcpy(&lock, &data[at], sizeof lock);
      if (lock.__lock != 0 && lock.__owner == thread && lock.__kind == PTHREAD_MUTEX_RECURSIVE) return true;
    }
  }
  return false;
}

/// Whether the thread waits for something other than a lock, in a call that the C library makes for the
/// program rather than for itself.
bool waitsForProgram(const user_regs_struct& registers) {
  constexpr std::array kWaits{
      SYS_read,       SYS_write,       SYS_poll,          SYS_ppoll,           SYS_select,
      SYS_pselect6,   SYS_futex,       SYS_nanosleep,     SYS_wait4,           SYS_waitid,
      SYS_epoll_wait, SYS_epoll_pwait, SYS_accept,        SYS_accept4,         SYS_recvfrom,
      SYS_recvmsg,    SYS_pause,       SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_clock_nanosleep};
  const auto call = static_cast<int>(registers.orig_rax);
  // This is how glibc waits for a lock, perhaps with malloc's or another of its own in hand.
  constexpr unsigned kContended = 2;
  const bool awaitsLock = call == SYS_futex && (registers.rsi & FUTEX_CMD_MASK) == FUTEX_WAIT &&
                          static_cast<unsigned>(registers.rdx) == kContended;
  // malloc reads a few files of the kernel's, but never has to wait for them.
  const bool wasWaiting = willRestart(registers) || static_cast<long>(registers.rax) == -EINTR;
  return call == SYS_sched_yield || (wasWaiting && !awaitsLock && std::ranges::count(kWaits, call) > 0);
}

/// Whether the thread holds none of the locks that dlopen() takes.
bool isSafe(pid_t thread, const user_regs_struct& registers, const std::vector<Mapping>& mappings) {
  const auto running = std::ranges::find_if(mappings, [&](const Mapping& mapping) {
    return mapping.first <= registers.rip && registers.rip < mapping.end;
  });
  const std::string_view library = running == mappings.end() ? "" : baseName(running->path);
  if (library.starts_with("ld-") || contains(library, "malloc") || holdsLoaderLock(thread, mappings))
    return false;
  if (static_cast<long>(registers.orig_rax) >= 0) return waitsForProgram(registers);
  return !startsWithAny(library, {"libc.so", "libc-2.", "libpthread", "libdl", "[vdso]"});
}

/// The floating-point and vector registers, as a signal frame holds them.
std::string extendedState(pid_t thread) {
  constexpr std::size_t kSoftwareBytes = 464;
  constexpr std::size_t kLegacyBytes = 512;
  std::string state(std::size_t{1} << 15, '\0');
  iovec part{state.data(), state.size()};
  check(ptrace(PTRACE_GETREGSET, thread, NT_X86_XSTATE, &part));
  std::uint64_t inUse = 0;
  std::memcpy(&inUse, &state[kLegacyBytes], sizeof inUse);
  // The kernel ignores a frame with room for features that the thread may not use.
  std::uint32_t size = kLegacyBytes + 64;
  for (unsigned feature = 2; feature < 63; ++feature) {
    std::array<unsigned, 4> words{};
    if ((inUse >> feature & 1) &&
        __get_cpuid_count(0xd, feature, words.data(), &words[1], &words[2], &words[3]))
      size = std::max(size, words[0] + words[1]);
  }
  const _fpx_sw_bytes software{FP_XSTATE_MAGIC1, size + 4, inUse | 3, size};
  std::memcpy(&state[kSoftwareBytes], &software, sizeof software);
  const std::uint32_t magic = FP_XSTATE_MAGIC2;
  std::memcpy(&state[size], &magic, sizeof magic);
  state.resize(size + sizeof magic);
  return state;
}

ucontext_t contextOf(pid_t thread, user_regs_struct saved) {
  if (willRestart(saved)) {
    saved.rax = saved.orig_rax;
    saved.rip -= 2;
  }
  ucontext_t context{};
  const std::array values{saved.r8,
                          saved.r9,
                          saved.r10,
                          saved.r11,
                          saved.r12,
                          saved.r13,
                          saved.r14,
                          saved.r15,
                          saved.rdi,
                          saved.rsi,
                          saved.rbp,
                          saved.rbx,
                          saved.rdx,
                          saved.rax,
                          saved.rcx,
                          saved.rsp,
                          saved.rip,
                          saved.eflags,
                          saved.cs | saved.ss << 48};
  std::ranges::copy(values, context.uc_mcontext.gregs);
  context.uc_stack.ss_flags = -1;  // invalid, so its signal stack stays as it is
  check(ptrace(PTRACE_GETSIGMASK, thread, sizeof(std::uint64_t), &context.uc_sigmask));
  return context;
}

void divert(pid_t thread, user_regs_struct registers, const Gadgets& gadgets, const std::string& library) {
  constexpr Address kRedZone = 128;
  constexpr std::uint64_t kDirectionFlag = 0x400;
  ucontext_t context = contextOf(thread, registers);
  Address top = registers.rsp - kRedZone;
  const auto push = [&](const void* bytes, std::size_t size, Address alignment) {
    top = (top - size) & ~(alignment - 1);
    const iovec local{const_cast<void*>(bytes), size};
    const iovec remote{reinterpret_cast<void*>(top), size};
    if (process_vm_writev(thread, &local, 1, &remote, 1, 0) != static_cast<ssize_t>(size))
      refuse("its stack cannot be written");
    return top;
  };
  const std::string state = extendedState(thread);
  registers.rdi = push(library.c_str(), library.size() + 1, 1);
  context.uc_mcontext.fpregs = reinterpret_cast<fpregset_t>(push(state.data(), state.size(), 64));
  push(&context, sizeof context, 16);
  registers.rsp = push(&gadgets.sigreturn, sizeof gadgets.sigreturn, 8);
  registers.rsi = static_cast<unsigned>(gadgets.flags);
  registers.rip = gadgets.dlopen;
  registers.rax = 0;
  registers.orig_rax = ~0ULL;
  registers.eflags &= ~kDirectionFlag;
  check(ptrace(PTRACE_SETREGS, thread, nullptr, &registers));
}

void seize(LocalProcess process) {
  if (ptrace(PTRACE_SEIZE, process.pid, nullptr, nullptr) == 0) return;
  if (errno != EPERM) check(-1);
  if (!contains(process.read("status"), "TracerPid:\t0\n")) refuse("a debugger is attached to it");
  int scope = 0;
  std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> scope;
  refuse(scope > 0 ? fmt::format("the system forbids it (kernel.yama.ptrace_scope is {})", scope)
                   : "the system forbids ptrace, as containers without SYS_PTRACE may");
}

/// Stops the thread, and diverts it if it is at a safe place.
bool attempt(LocalProcess process, const Gadgets& gadgets, const std::vector<Mapping>& mappings,
             const std::string& library) {
  seize(process);
  check(ptrace(PTRACE_INTERRUPT, process.pid, nullptr, nullptr));
  int status = 0;
  if (waitpid(process.pid, &status, __WALL) < 0 || !WIFSTOPPED(status))
    throw InputError("The process has ended.");
  const bool interrupted = status >> 16 == PTRACE_EVENT_STOP;
  if (interrupted && WSTOPSIG(status) != SIGTRAP) refuse("it is stopped; let it continue first");
  user_regs_struct registers{};
  check(ptrace(PTRACE_GETREGS, process.pid, nullptr, &registers));
  const bool safe = interrupted && isSafe(process.pid, registers, mappings);
  if (safe) divert(process.pid, registers, gadgets, library);
  ptrace(PTRACE_DETACH, process.pid, nullptr,
         interrupted ? 0L : long{WSTOPSIG(status)});  // its own signal goes on to it
  return safe;
}

}  // namespace

void injectLibrary(LocalProcess process, const std::filesystem::path& library) {
  if (contains(process.read("status"), "x86_Thread_features:\tshstk")) refuse("it runs with a shadow stack");
  if (!std::filesystem::exists(process.path("root") + library.string())) {
    refuse(fmt::format("it cannot see {}; run Tidemark inside its container", library.string()));
  }
  const std::vector<Mapping> mappings = process.mappings();
  const Gadgets gadgets = findGadgets(process, mappings);
  for (const auto end = std::chrono::steady_clock::now() + 10s; std::chrono::steady_clock::now() < end;) {
    if (attempt(process, gadgets, mappings, library)) return;
    std::this_thread::sleep_for(2ms);
  }
  refuse("its main thread did not reach a safe place in ten seconds");
}

}  // namespace tidemark::live
// NOLINTEND(performance-no-int-to-ptr)
