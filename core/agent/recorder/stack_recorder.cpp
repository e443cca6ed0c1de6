#include "core/agent/recorder/stack_recorder.h"

#include <boost/nowide/utf/utf.hpp>

#include <filesystem>
#include <ranges>
#include <typeinfo>

#include "core/agent/api/python_frames.h"
#include "core/agent/recorder/mix.h"

namespace tidemark::agent {
namespace {

constexpr std::size_t kDeepest = 2000;
constexpr std::size_t kMostCached = 100'000;
/// Past this many, generated code, whose name may be new each time, gets one frame for all.
constexpr std::size_t kMostFrames = 50'000;

/// Tells apart code objects, also those that had one address. Adding an offset to it gives no other's.
[[gnu::always_inline]] inline std::uint64_t identityOf(const void* code, const PythonLayout& layout) {
  const auto version = fieldOf<std::uint32_t>(code, layout.codeVersion);
  if (layout.numbersCode()) return pairKey(version, 0);
  const auto word = [&](std::size_t at) { return fieldOf<std::uint64_t>(code, at); };
  return mix(mix(numberOf(code), std::rotl(word(layout.codeFile), 20)) ^
                 mix(word(layout.codeName), std::rotl(word(layout.codeLines), 20)),
             version);
}

}  // namespace

StackRecorder::StackRecorder(RingWriter& ring, Unwinder unwinder) : ring_(ring), unwinder_(unwinder) {
  frames_[0] = live::kBackwardFrame;
}

const void* StackRecorder::innermostPythonFrame() const {
  // A thread's own frames stand still while it is in here, so they can be read without the GIL.
  const void* thread =
      python_ && python_->layout && !python_->isFinalizing() ? python_->thisThreadState() : nullptr;
  return thread ? innermostFrameOf(thread, *python_->layout) : nullptr;
}

/// From `frame` outwards. Returns whether it stopped before `end`.
template <class Visit>
bool StackRecorder::walkPython(const void* frame, const void* end, const Visit& visit) const {
  if (!frame) return false;
  const PythonLayout layout = *python_->layout;
  for (std::size_t depth = 0; frame && depth < kDeepest;
       frame = fieldOf<const void*>(frame, layout.frameCaller)) {
    if (frame == end) return true;
    if (isShim(frame, layout, python_->none)) continue;
    ++depth;
    const auto* code = pointerTo<const char>(referenceIn(frame, layout.frameCode));
    const int offset = layout.codeInstructions
                           ? static_cast<int>(fieldOf<const char*>(frame, layout.frameInstruction) - code -
                                              layout.codeInstructions)
                           : 2 * fieldOf<int>(frame, layout.frameInstruction);
    visit(PythonFrame{code, offset, identityOf(code, layout) + offset});
  }
  return false;
}

WaitingFrame StackRecorder::innermostWaiting(const WaitingFrame& outer) const {
  WaitingFrame inner{innermostPythonFrame()};
  if (walkPython(inner.frame, outer.frame,
                 [&](const PythonFrame& frame) { inner.hash = mix(inner.hash, frame.key); }))
    inner.hash = mix(inner.hash, outer.hash);
  return inner;
}

HashMap<std::string, std::string>& StackRecorder::otherNames() {
  static auto* const names = new HashMap<std::string, std::string>;
  return *names;
}

[[gnu::hot, gnu::flatten, gnu::noinline]] live::Field StackRecorder::capture(const WaitingFrame& outer,
                                                                             live::Field caller) {
  const std::span<void* const> native(
      addresses_.data(), unwinder_ ? unwinder_(addresses_.data(), static_cast<int>(addresses_.size())) : 0);
  std::uint64_t hash = mix(innermostWaiting(outer).hash, caller);
  for (const void* address : native) hash = mix(hash, numberOf(address));
  const auto known = wholeStacks_.find(hash);
  return known != wholeStacks_.end() ? known->second : remember(hash, define(caller, native));
}

[[gnu::cold, gnu::noinline]] live::Field StackRecorder::define(live::Field stack,
                                                               std::span<void* const> native) {
  std::vector<PythonFrame> frames;
  walkPython(innermostPythonFrame(), nullptr, [&](const PythonFrame& frame) { frames.push_back(frame); });
  for (const PythonFrame& frame : frames | std::views::reverse) stack = push(stack, intern(frame));
  if (!frames.empty() && !native.empty()) {
    // The Python frames stand for all from the interpreter outwards.
    const LoadedObject* found = objectAt(python_->code);
    const LoadedObject interpreter = found ? *found : LoadedObject();
    native = {native.begin(),
              std::ranges::find_if(native, [&](void* at) { return interpreter.segmentAt(at); })};
  }
  return pushNative(stack, native);
}

[[gnu::cold, gnu::noinline]] live::Field StackRecorder::remember(std::uint64_t hash, live::Field stack) {
  if (wholeStacks_.size() == kMostCached) wholeStacks_.clear();
  return wholeStacks_[hash] = stack;
}

live::Field StackRecorder::pushNode(live::Field cause, const void* table) {
  const std::uint64_t hash = mix(mix(0, numberOf(table)), cause);
  if (const auto known = wholeStacks_.find(hash); known != wholeStacks_.end()) return known->second;
  const live::Field backward = push(cause, live::kBackwardFrame);
  return remember(hash, push(backward, nodeFrame(table)));
}

[[gnu::cold, gnu::noinline]] live::Field StackRecorder::push(live::Field caller, live::Field frame) {
  const auto [known, added] = stacks_.try_emplace(pairKey(caller, frame), stacks_.size() + 1);
  if (added) ring_.write(live::Stack{caller, frame});
  return known->second;
}

[[gnu::cold, gnu::noinline]] live::Field StackRecorder::nodeFrame(const void* table) {
  const std::type_info* type = static_cast<const std::type_info* const*>(table)[-1];
  const char* mangledClass = type ? type->name() : "4Node";
  const auto [known, added] = frames_.try_emplace(numberOf(mangledClass), frames_.size() + 1);
  if (added) ring_.write(live::NodeFrame{known->second}, mangledClass);
  return known->second;
}

live::Field StackRecorder::intern(const PythonFrame& frame) {
  if (const auto cached = framesOfCode_.find(frame.key); cached != framesOfCode_.end()) return cached->second;
  if (framesOfCode_.size() == kMostCached) framesOfCode_.clear();
  const auto text = [&](std::size_t at) { return utf8(fieldOf<const void*>(frame.code, at)); };
  std::string file = text(python_->layout->codeFile);
  if (const auto other = otherNames().find(file); other != otherNames().end()) file = other->second;
  std::string texts = live::joinTexts(file, text(python_->layout->codeName));
  const bool isMerged = frames_.size() > kMostFrames && texts.starts_with('<');
  if (isMerged) texts = live::joinTexts("<generated>", "<code>");
  const live::Field line = isMerged ? 0 : std::max(0, python_->addressToLine(frame.code, frame.offset));
  // The offset tells apart the calls on one line.
  const std::uint64_t key =
      mix(mix(0, std::hash<std::string>()(texts)), pairKey(line, isMerged ? 0 : frame.offset));
  const auto [known, added] = frames_.try_emplace(key, frames_.size() + 1);
  if (added) ring_.write(live::Frame{known->second, line}, texts);
  return framesOfCode_[frame.key] = known->second;
}

live::Field StackRecorder::pushNative(live::Field stack, std::span<void* const> addresses) {
  for (const void* address : addresses | std::views::reverse) {
    auto known = frames_.find(numberOf(address));
    if (known == frames_.end()) {
      const LoadedObject* object = objectAt(address);
      known = frames_.emplace(numberOf(address), 0).first;
      if (object && !object->isAgent()) {
        known->second = frames_.size();
        std::error_code ignored;
        const std::string binary =
            std::filesystem::canonical(object->name.empty() ? "/proc/self/exe" : object->name, ignored);
        // A return address is just past its call.
        ring_.write(live::NativeFrame{known->second, numberOf(address) - object->bias - 1}, binary);
      }
    }
    if (known->second != 0) stack = push(stack, known->second);
  }
  return stack;
}

const LoadedObject* StackRecorder::objectAt(const void* address) {
  // Reading the list anew each time is slow, but new addresses are few, and libraries come and go.
  objects_ = loadedObjects();
  const auto object =
      std::ranges::find_if(objects_, [&](const LoadedObject& each) { return each.segmentAt(address); });
  return object == objects_.end() ? nullptr : &*object;
}

std::string StackRecorder::utf8(const void* text) const {
  // Python's own conversion allocates, which needs the GIL.
  std::string bytes;
  for (ssize_t i = 0; i < python_->textLength(text); ++i) {
    boost::nowide::utf::utf_traits<char>::encode(python_->readCharacter(text, i), std::back_inserter(bytes));
  }
  return bytes;
}

}  // namespace tidemark::agent
