// What PyTorch and Triton ask about kernels, and the libraries that bring their own: cuBLAS, NCCL and
// CUPTI. A function that succeeds must write its results, or PyTorch sizes its buffers from garbage.

#include <algorithm>

#include "tests/live/standin/machine.h"

namespace standin {

constexpr int kMostThreads = 1024;

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier): NVIDIA's names
extern "C" {

/// gpu.py points the functions that only make an object here, and those that need do nothing at the next.
Status standinMake(void** handle) {
  return newHandle(handle);
}

Status standinSucceed() {
  return Success;
}

void** __cudaRegisterFatBinary() {
  static void* module = nullptr;
  return &module;
}

Status __cudaPopCallConfiguration(std::array<unsigned, 3>* grid, std::array<unsigned, 3>* block,
                                  std::size_t* sharedBytes, void** stream) {
  *grid = *block = {1, 1, 1};
  *sharedBytes = 0;
  *stream = nullptr;
  return Success;
}

Status cudaFuncGetAttributes(void* attributes) {
  constexpr std::size_t kOldestSize = 56, kThreads = 24, kRegisters = 28, kCodeVersions = 32, kShared = 44;
  std::memset(attributes, 0, kOldestSize);
  put(attributes, kThreads, kMostThreads);
  put(attributes, kRegisters, 32);
  put(attributes, kCodeVersions, std::array{90, 90});
  put(attributes, kShared, 48 << 10);
  return Success;
}

Status cuFuncGetAttribute(int* value, int attribute) {
  *value = attribute == 0 ? kMostThreads : 0;
  return Success;
}

Status cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, void* /*kernel*/, int threads) {
  *blocks = std::clamp(2 * kMostThreads / std::max(threads, 1), 1, 32);
  return Success;
}

Status cublasGetMathMode(void* /*library*/, int* mode) {
  *mode = 0;
  return Success;
}

Status cublasLtMatmulAlgoGetHeuristic(void* /*library*/, void* /*operation*/, void* /*a*/, void* /*b*/,
                                      void* /*c*/, void* /*d*/, void* /*wishes*/, int /*wanted*/,
                                      std::array<char, 96>* best, int* found) {
  *best = {};
  *found = 1;
  return Success;
}

/// A communicator is its number of ranks. Each rank hears from the others what it said itself.
Status ncclCommInitRank(int** communicator, int ranks) {
  *communicator = new int(ranks);
  return Success;
}

Status ncclCommInitAll(int** communicators, int ranks) {
  for (int*& communicator : std::span(communicators, ranks)) communicator = new int(ranks);
  return Success;
}

Status ncclGetUniqueId(std::array<char, 128>* id) {
  id->fill(1);
  return Success;
}

Status ncclAllGather(const void* from, char* to, std::size_t count, int type, const int* ranks) {
  constexpr std::array<std::size_t, 12> kBytesOfType{1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
  const std::size_t bytes = count * kBytesOfType.at(type);
  for (int rank = 0; rank < *ranks; ++rank) copy(to + (rank * bytes), from, bytes);
  return Success;
}

/// So the profiler does without it.
Status cuptiSubscribe() {
  return InvalidValue;
}

Status cuptiGetResultString(int /*result*/, const char** text) {
  *text = "the stand-in has no CUPTI";
  return Success;
}

[[gnu::alias("cublasGetMathMode")]] Status cublasGetPointerMode_v2(void*, int*);
[[gnu::alias("cublasGetMathMode")]] Status ncclCommGetAsyncError(void*, int*);
[[gnu::alias("ncclCommInitRank")]] Status ncclCommInitRankConfig(int**, int);
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)

}  // namespace standin
