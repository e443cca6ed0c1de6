#pragma once

#include "core/agent/api/allocator_snapshot.h"

namespace tidemark::agent {

/// What the hooks have learnt of the request that a thread is making of the CUDA allocator.
struct CudaRequest {
  /// 0 if it did not come through allocate().
  std::size_t bytes = 0;
  /// Whether any hook saw the block being handed out.
  bool seen = false;
  bool oomRecorded = false;
  /// The private pool that it goes to.
  PoolId pool;
};

inline CudaRequest& cudaRequest() {
  thread_local constinit CudaRequest request;
  return request;
}

}  // namespace tidemark::agent
