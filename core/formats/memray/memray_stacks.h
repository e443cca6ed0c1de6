#pragma once

#include <array>

#include "core/formats/symbols/symbolizer.h"
#include "core/model/stack_table.h"

namespace tidemark {

/// memray records Python and native stacks as two trees. This joins them into one stack.
/// In both, node 0 is the empty stack and a node's id is the order in which it was added.
class MemrayStacks {
 public:
  using Node = std::uint32_t;

  struct PythonFrame {
    FrameId frame{};
    /// Whether the interpreter's loop was entered for it; from Python 3.11, one entry runs many frames.
    bool entersInterpreter = true;
  };

  /// The outermost `runnerFrames` of the main thread are those that started the tracking.
  MemrayStacks(StackTable& stacks, std::uint64_t runnerFrames)
      : stacks_(stacks), runnerFrames_(runnerFrames) {}

  Node addPython(std::uint64_t caller, PythonFrame frame);
  Node pythonCaller(Node node) const { return python_[node].caller; }
  void addNative(std::uint64_t caller, Address instruction);

  /// Starts a new list of the loaded binaries.
  void startGeneration() { generations_.emplace_back(); }
  std::size_t generation() const { return generations_.size(); }
  void addBinary(const std::string& path, Address bias, const std::vector<LoadSegment>& segments);

  StackId stack(std::uint64_t python, std::uint64_t native, std::uint64_t generation, bool mainThread);

  /// The binaries that stacks pass through but that are not here as they were recorded.
  std::vector<std::string> missingBinaries() const;

 private:
  struct PythonNode {
    Node caller = 0;
    PythonFrame frame;
    std::uint32_t depth = 0;
    /// On other threads, and on the main one.
    std::array<StackId, 2> stacks{};
  };
  struct NativeNode {
    Node caller = 0;
    std::uint32_t depth = 0;
    Address instruction = 0;
  };
  struct Code {
    /// Outermost first.
    std::vector<FrameId> frames;
    bool isInterpreter = false;
  };
  struct Binary {
    std::vector<LoadSegment> segments;
    enum class State : std::uint8_t { Unused, Present, Missing } state = State::Unused;
    std::map<Address, Code> code;
  };
  using Binaries = std::map<std::string, Binary>;
  struct Mapping {
    Address end = 0;
    Address bias = 0;
    Binaries::iterator binary;
  };

  StackId join(Node python, Node native, std::size_t generation, bool mainThread);
  const Code* codeAt(Address instruction, std::size_t generation);
  Code resolve(const std::string& path, Binary& binary, Address address);

  StackTable& stacks_;
  std::uint64_t runnerFrames_;
  std::vector<PythonNode> python_{1};
  std::vector<NativeNode> native_{1};
  Binaries binaries_;
  std::vector<std::map<Address, Mapping>> generations_;
  HashMap<std::pair<Address, std::size_t>, const Code*> codeByAddress_;
  HashMap<std::pair<std::uint64_t, std::uint64_t>, StackId> joined_;
  Symbolizer symbolizer_;
};

}  // namespace tidemark
