#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

/// All that the agent knows about private layouts, as byte offsets on x86-64. tests/live checks them
/// against the installed headers. A version number says little about a nightly or a vendor's build, so the
/// agent also checks PyTorch's against objects whose contents it knows, and leaves out what fails.
namespace tidemark::agent {

template <class T>
T fieldOf(const void* object, std::size_t offset) {
  T value;
  std::memcpy(static_cast<void*>(&value), static_cast<const char*>(object) + offset, sizeof(T));
  return value;
}

inline std::uintptr_t numberOf(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address);
}

template <class T = const void>
T* pointerTo(std::uintptr_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// Of Python 3.`minor`, with the GIL. 0 stands for a field that the version lacks, where it says "optional".
struct PythonLayout {
  int minor;
  std::size_t threadFrame;
  /// Where the thread points at a C frame, the Python frame's place in that; else -1.
  int cFrameFrame;
  std::size_t frameCaller, frameCode, frameInstruction;
  /// Optional. Owners from kFirstShimOwner on mark frames that run no Python code.
  std::size_t frameOwner;
  /// Optional. Without it, the instruction is an index and not a pointer.
  std::size_t codeInstructions;
  std::size_t codeFile, codeName, codeLines;
  /// co_version if numbersCode(), else the first line.
  std::size_t codeVersion;

  /// What only the search for holders reads.
  struct Variables {
    std::size_t frameGlobals, frameLocals;
    /// Optional. Where a generator has its frame. Without it, a frame is an object of its own.
    std::size_t generatorFrame;
    std::size_t codeConstants, codeStackSize;
    /// Tuples which name a frame's locals, one after the other. All but the first are optional.
    std::array<std::size_t, 3> codeLocalNames;
  } variables;

  /// Whether each code object has a version that no other ever has.
  constexpr bool numbersCode() const { return minor >= 12; }

  static constexpr std::size_t kObjectType = 8, kTypeName = 24, kTypeCallOffset = 56;
  static constexpr std::size_t kTypeSize = 32, kTypeFlags = 168, kTypeTraverse = 184, kTypeMembers = 240,
                               kTypeBase = 256, kTypeDict = 264, kTypeGet = 272, kTypeDictOffset = 288,
                               kTypeBases = 344;
  static constexpr unsigned long kManagedDict = 1 << 4, kHeapType = 1 << 9, kCollected = 1 << 14,
                                 kIsException = 1 << 30, kIsType = 1UL << 31;
  static constexpr std::size_t kObjectHeader = 16, kFunctionCode = 48, kFunctionClosure = 72;
  /// From 3.12 on.
  static constexpr std::size_t kFrameFunction = 16;
  static constexpr std::size_t kFrameOfObject = 24, kNamesAfterConstants = 8, kArrayBase = 48;
  /// The collector's generations follow each other, and each starts with the links of its list.
  static constexpr std::size_t kGenerations = 3, kGenerationBytes = 24;
  /// The two links of the collector's list, which lie just before an object.
  static constexpr std::size_t kCollectorLinks = 16;
};

constexpr char kFirstShimOwner = 3;
constexpr std::array kPythonLayouts{
    PythonLayout{10, 24, -1, 24, 32, 96, 0, 0, 104, 112, 120, 40, {48, 352, 0, 56, 32, {72, 88, 80}}},
    PythonLayout{11, 56, 8, 48, 32, 56, 69, 184, 112, 120, 136, 72, {8, 72, 80, 24, 68, {96}}},
    PythonLayout{12, 56, 0, 8, 0, 56, 70, 192, 112, 120, 136, 92, {24, 72, 72, 24, 64, {96}}},
    PythonLayout{13, 72, -1, 8, 0, 56, 70, 200, 112, 120, 136, 92, {24, 72, 72, 24, 64, {96}}},
    PythonLayout{14, 72, -1, 8, 0, 56, 74, 208, 112, 120, 136, 92, {24, 80, 72, 24, 64, {96}}},
};

/// Of PyTorch from 2.4 on. The offsets that differ between releases are those of a TensorImpl.
struct TorchLayout {
  std::size_t tensorPyObject, tensorElements, tensorType;

  static constexpr int kFirstMinor = 4, kLastCheckedMinor = 14;
  /// Where the Python object of a tensor may have its TensorImpl, and an autograd node its sequence number.
  static constexpr std::array<std::size_t, 2> kObjectTensor{16, 24}, kNodeSequence{16, 24};
  static constexpr std::size_t kThreadAfterSequence = 24;
  static constexpr std::size_t kReferences = 8;
  static constexpr std::size_t kTensorStorage = 16, kTensorAutograd = 24;
  /// The number of dimensions, and then the sizes: in place if they are few, else the address of their array.
  static constexpr std::size_t kSizesAfterPyObject = 8, kSizesInPlace = 5;
  /// The Python class from which the `ctx` of each custom function derives.
  static constexpr std::string_view kContextBase = "torch._C._FunctionBase";
  /// Of an AutogradMeta, whose node follows its gradient. In the old ABI, the name before them is shorter.
  static constexpr std::size_t kGradient = 40, kOldAbiGradient = 16;
  /// Of a node: its edges, with the size of each, and a bound below which it has no saved tensor.
  static constexpr std::size_t kEdgesAfterSequence = 72, kNodeMembers = 440;
  static constexpr std::array<std::size_t, 2> kEdgeBytes{16, 24};
  /// The byte after the type and the device; its top bit marks a Python number that was made a tensor.
  static constexpr std::size_t kFlagsAfterType = 5;
  static constexpr std::size_t kStorageData = 16, kStorageDeleter = 24, kStorageContext = 32,
                               kStorageDevice = 40, kStorageBytes = 48;
  static constexpr std::size_t kCallbackSize = 40, kCallbackScopes = 24, kOperatorScope = 0, kUserScope = 7;
  /// Of a RecordFunctionTLS, after the vector of a thread's own callbacks.
  static constexpr std::size_t kThreadCallbacksEnabled = 24;
  /// A callback's flag that asks for inputs follows those of its scopes.
  static constexpr std::size_t kScopes = 10;
  /// Of a RecordFunction, in either ABI. Its inputs are IValues, each of which may point at a list of more.
  static constexpr std::size_t kScopeInputs = 208, kOldAbiScopeInputs = 184, kValueBytes = 16,
                               kListValues = 16;
  // The CUDA caching allocator's TraceEntry, SegmentInfo and BlockInfo.
  static constexpr std::size_t kEntryDevice = 4, kEntryAddress = 8, kEntryStream = 32, kEntrySize = 40;
  /// From 2.8 on. Before, the entry's time is there.
  static constexpr std::size_t kEntryPool = 48;
  static constexpr std::size_t kSegmentInfo = 120, kSegmentAddress = 8, kSegmentSize = 16,
                               kSegmentStream = 48, kSegmentExpandable = 57, kSegmentPool = 64,
                               kSegmentBlocks = 80;
  static constexpr std::size_t kBlockInfo = 40, kBlockRequested = 8, kBlockAllocated = 20, kBlockActive = 21;
  static constexpr std::size_t kLargestSnapshotInfo = 1024;
  /// Where a SnapshotInfo may have its AllocatorConfigInfo, and the fields of that.
  static constexpr std::array<std::size_t, 2> kSnapshotConfig{48, 72};
  static constexpr std::size_t kConfigPinningThreads = 16, kConfigText = 32;
  static constexpr std::size_t elementBytes(std::size_t scalarType) {
    constexpr std::array<std::size_t, 30> kBytes{1, 1, 2, 4, 8, 2, 4, 8, 4, 8, 16, 1, 1, 1, 4,
                                                 2, 1, 1, 1, 1, 1, 1, 2, 1, 1, 1,  1, 2, 4, 8};
    constexpr std::size_t kComplexBFloat16 = 46;
    if (scalarType == kComplexBFloat16) return 4;
    return scalarType < kBytes.size() ? kBytes[scalarType] : 1;
  }
  /// As in `torch.float32`; empty if unknown.
  static constexpr std::string_view typeName(std::size_t scalarType) {
    constexpr std::array<std::string_view, 30> kNames{"uint8",           "int8",
                                                      "int16",           "int32",
                                                      "int64",           "float16",
                                                      "float32",         "float64",
                                                      "complex32",       "complex64",
                                                      "complex128",      "bool",
                                                      "qint8",           "quint8",
                                                      "qint32",          "bfloat16",
                                                      "quint4x2",        "quint2x4",
                                                      "bits1x8",         "bits2x4",
                                                      "bits4x2",         "bits8",
                                                      "bits16",          "float8_e5m2",
                                                      "float8_e4m3fn",   "float8_e5m2fnuz",
                                                      "float8_e4m3fnuz", "uint16",
                                                      "uint32",          "uint64"};
    return scalarType < kNames.size() ? kNames[scalarType] : "";
  }

  enum TraceAction : int {  // NOLINT(performance-enum-size): as PyTorch has it
    Alloc,
    FreeRequested,
    FreeCompleted,
    SegmentAlloc,
    SegmentFree,
    SegmentMap,
    SegmentUnmap,
    Snapshot,
    Oom
  };
};

constexpr std::array kTorchLayouts{
    TorchLayout{56, 160, 168},  // up to 2.12
    TorchLayout{48, 152, 160},
};

constexpr const PythonLayout* pythonLayoutOf(int major, int minor) {
  for (const PythonLayout& layout : kPythonLayouts) {
    if (major == 3 && layout.minor == minor) return &layout;
  }
  return nullptr;
}

}  // namespace tidemark::agent
