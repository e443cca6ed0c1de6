#include <ATen/core/ivalue.h>
#include <ATen/record_function.h>
#include <c10/core/TensorImpl.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/saved_variable.h>
#include <torch/version.h>

#include "core/agent/api/layouts.h"

#if TORCH_VERSION_MINOR >= 12
#include <c10/core/CachingDeviceAllocator.h>
#define CACHING_ALLOCATOR c10::CachingDeviceAllocator
#elif __has_include(<cuda_runtime.h>)
#include <c10/cuda/CUDACachingAllocator.h>
#define CACHING_ALLOCATOR c10::cuda::CUDACachingAllocator
#endif

namespace tidemark::agent {

using c10::StorageImpl;
using c10::TensorImpl;
using Layout = TorchLayout;
constexpr Layout kRow = kTorchLayouts[TORCH_VERSION_MINOR >= 13 ? 1 : 0];

static_assert(Layout::kTensorStorage == offsetof(TensorImpl, storage_));
static_assert(kRow.tensorPyObject == offsetof(TensorImpl, pyobj_slot_.pyobj_));
static_assert(kRow.tensorElements == offsetof(TensorImpl, numel_));
static_assert(kRow.tensorType == offsetof(TensorImpl, data_type_));
static_assert(kRow.tensorType + Layout::kFlagsAfterType ==
              offsetof(c10::TensorImpl, device_opt_) + sizeof(std::optional<c10::Device>));
constexpr std::size_t kSequence = offsetof(torch::autograd::Node, sequence_nr_);
static_assert(std::ranges::count(Layout::kNodeSequence, kSequence) == 1);
static_assert(kSequence + Layout::kThreadAfterSequence == offsetof(torch::autograd::Node, thread_id_));
static_assert(offsetof(torch::autograd::SavedVariable, data_) == 0);
static_assert(sizeof(c10::intrusive_ptr_target) == Layout::kReferences + 8);
static_assert(Layout::kStorageData == offsetof(StorageImpl, data_ptr_.ptr_.data_));
static_assert(Layout::kStorageContext ==
              offsetof(StorageImpl, data_ptr_.ptr_.ctx_) + sizeof(c10::DeleterFnPtr));
static_assert(Layout::kStorageDevice == offsetof(StorageImpl, data_ptr_.device_));
static_assert(Layout::kStorageBytes == offsetof(StorageImpl, size_bytes_));
static_assert(Layout::kCallbackSize == sizeof(at::RecordFunctionCallback));
static_assert(Layout::kCallbackScopes == offsetof(at::RecordFunctionCallback, scopes_));
static_assert(Layout::kThreadCallbacksEnabled ==
              offsetof(at::RecordFunctionTLS, tls_record_function_enabled_));
static_assert(sizeof(at::RecordFunctionTLS) == Layout::kThreadCallbacksEnabled + sizeof(void*));
static_assert(Layout::kUserScope == static_cast<std::size_t>(at::RecordScope::USER_SCOPE));
static_assert(Layout::kOperatorScope == static_cast<std::size_t>(at::RecordScope::FUNCTION));
static_assert(Layout::kTensorAutograd == offsetof(TensorImpl, autograd_meta_));
static_assert(kRow.tensorPyObject + Layout::kSizesAfterPyObject == offsetof(TensorImpl, sizes_and_strides_));
static_assert(Layout::kSizesInPlace == C10_SIZES_AND_STRIDES_MAX_INLINE_SIZE);
static_assert(Layout::kGradient == offsetof(torch::autograd::AutogradMeta, grad_));
static_assert(Layout::kGradient + sizeof(void*) == offsetof(torch::autograd::AutogradMeta, grad_fn_));
static_assert(kSequence + Layout::kEdgesAfterSequence == offsetof(torch::autograd::Node, next_edges_));
static_assert(std::ranges::count(Layout::kEdgeBytes, sizeof(torch::autograd::Edge)) == 1);
static_assert(Layout::kNodeMembers <= sizeof(torch::autograd::Node));
static_assert(Layout::kCallbackScopes + Layout::kScopes ==
              offsetof(at::RecordFunctionCallback, needs_inputs_));
static_assert(Layout::kScopeInputs == offsetof(at::RecordFunction, inputs_));
static_assert(Layout::kValueBytes == sizeof(c10::IValue) && offsetof(c10::IValue, payload) == 0);
static_assert(Layout::kListValues == offsetof(c10::detail::ListImpl, list));

#define CHECK_ELEMENT(Type, name) \
  static_assert(Layout::elementBytes(static_cast<std::size_t>(c10::ScalarType::name)) == sizeof(Type));
AT_FORALL_SCALAR_TYPES_WITH_COMPLEX_AND_QINTS(CHECK_ELEMENT)

#ifdef CACHING_ALLOCATOR
using CACHING_ALLOCATOR::BlockInfo;
using CACHING_ALLOCATOR::SegmentInfo;
using CACHING_ALLOCATOR::TraceEntry;
static_assert(Layout::kEntryDevice == offsetof(TraceEntry, device_));
static_assert(Layout::kEntryAddress == offsetof(TraceEntry, addr_));
static_assert(Layout::kEntryStream == offsetof(TraceEntry, stream_));
static_assert(Layout::kEntrySize == offsetof(TraceEntry, size_));
static_assert(Layout::kEntryPool == offsetof(TraceEntry, mempool_));
static_assert(int{Layout::FreeCompleted} == TraceEntry::FREE_COMPLETED &&
              int{Layout::SegmentUnmap} == TraceEntry::SEGMENT_UNMAP &&
              int{Layout::Snapshot} == TraceEntry::SNAPSHOT && int{Layout::Oom} == TraceEntry::OOM);
static_assert(Layout::kSegmentInfo == sizeof(SegmentInfo));
static_assert(Layout::kSegmentAddress == offsetof(SegmentInfo, address));
static_assert(Layout::kSegmentSize == offsetof(SegmentInfo, total_size));
static_assert(Layout::kSegmentStream == offsetof(SegmentInfo, stream));
static_assert(Layout::kSegmentExpandable == offsetof(SegmentInfo, is_expandable));
static_assert(Layout::kSegmentPool == offsetof(SegmentInfo, owner_private_pool_id));
static_assert(Layout::kSegmentBlocks == offsetof(SegmentInfo, blocks));
static_assert(Layout::kBlockInfo == sizeof(BlockInfo));
static_assert(Layout::kBlockRequested == offsetof(BlockInfo, requested_size));
static_assert(Layout::kBlockAllocated == offsetof(BlockInfo, allocated));
static_assert(Layout::kBlockActive == offsetof(BlockInfo, active));
#endif

}  // namespace tidemark::agent
