#include "core/formats/memray/memray_stacks.h"

#include <fmt/format.h>

#include <ranges>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/model/limits.h"

namespace tidemark {
namespace {

template <class Nodes>
const auto& existing(const Nodes& nodes, std::uint64_t id) {
  if (id >= nodes.size())
    throw InputError("the capture is damaged: it refers to a stack that it never stored");
  return nodes[id];
}

template <class Nodes>
std::uint32_t depthBeneath(const Nodes& nodes, std::uint64_t caller) {
  limits::check(nodes.size(), limits::kObjects, "distinct stack frames");
  const std::uint32_t depth = existing(nodes, caller).depth + 1;
  limits::check(depth, limits::kStackDepth, "frames in a stack");
  return depth;
}

/// Innermost first.
template <class Nodes>
std::vector<MemrayStacks::Node> pathOf(const Nodes& nodes, MemrayStacks::Node node) {
  std::vector<MemrayStacks::Node> path;
  path.reserve(nodes[node].depth);
  for (; node != 0; node = nodes[node].caller) path.push_back(node);
  return path;
}

}  // namespace

MemrayStacks::Node MemrayStacks::addPython(std::uint64_t caller, PythonFrame frame) {
  PythonNode node{static_cast<Node>(caller), frame, depthBeneath(python_, caller)};
  node.stacks[0] = stacks_.push(python_[caller].stacks[0], frame.frame);
  if (node.depth > runnerFrames_) node.stacks[1] = stacks_.push(python_[caller].stacks[1], frame.frame);
  python_.push_back(node);
  return python_.size() - 1;
}

void MemrayStacks::addNative(std::uint64_t caller, Address instruction) {
  native_.push_back({static_cast<Node>(caller), depthBeneath(native_, caller), instruction});
}

void MemrayStacks::addBinary(const std::string& path, Address bias,
                             const std::vector<LoadSegment>& segments) {
  if (generations_.empty()) startGeneration();
  const auto binary = binaries_.try_emplace(path, Binary{segments}).first;
  for (const LoadSegment& segment : segments)
    generations_.back()[bias + segment.address] = {bias + segment.address + segment.size, bias, binary};
}

StackId MemrayStacks::stack(std::uint64_t python, std::uint64_t native, std::uint64_t generation,
                            bool mainThread) {
  const StackId pythonOnly = existing(python_, python).stacks[mainThread];
  if (native == 0 || generation == 0 || generation > generations_.size()) return pythonOnly;
  existing(native_, native);
  const auto [entry, added] = joined_.try_emplace({pairKey(python, native), (2 * generation) + mainThread});
  if (added) entry->second = join(python, native, generation, mainThread);
  return entry->second;
}

/// Each call of the interpreter's loop gives way to the Python frames that it runs.
StackId MemrayStacks::join(Node python, Node native, std::size_t generation, bool mainThread) {
  const std::uint64_t hidden = mainThread ? runnerFrames_ : 0;
  std::vector<Node> waiting = pathOf(python_, python);
  const std::vector<Node> calls = pathOf(native_, native);
  StackId stack = kEmptyStack;
  for (const Node call : calls | std::views::reverse) {
    const Code* code = codeAt(native_[call].instruction, generation);
    if (!code) continue;
    if (!code->isInterpreter || waiting.empty()) {
      for (const FrameId frame : code->frames) stack = stacks_.push(stack, frame);
      continue;
    }
    do {
      const PythonNode& node = python_[waiting.back()];
      if (hidden > 0 && node.depth <= hidden + 1) stack = kEmptyStack;
      if (node.depth > hidden) stack = stacks_.push(stack, node.frame.frame);
      waiting.pop_back();
    } while (!waiting.empty() && !python_[waiting.back()].frame.entersInterpreter);
  }
  // Without the interpreter's symbols there is no telling where the Python frames belong.
  return waiting.empty() ? stack : python_[python].stacks[mainThread];
}

const MemrayStacks::Code* MemrayStacks::codeAt(Address instruction, std::size_t generation) {
  const auto [entry, added] = codeByAddress_.try_emplace({instruction, generation});
  if (!added) return entry->second;
  const std::map<Address, Mapping>& mappings = generations_[generation - 1];
  const auto above = mappings.upper_bound(instruction);
  if (above == mappings.begin() || instruction >= std::prev(above)->second.end) return nullptr;
  const Mapping& mapping = std::prev(above)->second;
  auto& [path, binary] = *mapping.binary;
  const auto [code, isNew] = binary.code.try_emplace(instruction - mapping.bias);
  if (isNew) code->second = resolve(path, binary, code->first);
  return entry->second = &code->second;
}

MemrayStacks::Code MemrayStacks::resolve(const std::string& path, Binary& binary, Address address) {
  using enum Binary::State;
  // Another build of a library would give wrong names.
  if (binary.state == Unused)
    binary.state = symbolizer_.loadSegments(path) == binary.segments ? Present : Missing;
  std::vector<NativeFrame> frames;
  if (binary.state == Present) frames = symbolizer_.resolve(path, address - 1);
  if (frames.empty()) frames.push_back({fmt::format("{}+{:#x}", baseName(path), address)});
  Code code;
  for (const NativeFrame& frame : frames | std::views::reverse) {
    code.isInterpreter |= startsWithAny(frame.function, {"_PyEval_EvalFrameDefault", "_TAIL_CALL_"});
    if (contains(frame.function, "memray::")) continue;
    code.frames.push_back(
        stacks_.intern(Frame{stacks_.intern(frame.file), stacks_.intern(frame.function), frame.line}));
  }
  return code;
}

std::vector<std::string> MemrayStacks::missingBinaries() const {
  std::vector<std::string> paths;
  for (const auto& [path, binary] : binaries_) {
    if (binary.state == Binary::State::Missing) paths.push_back(path);
  }
  return paths;
}

}  // namespace tidemark
