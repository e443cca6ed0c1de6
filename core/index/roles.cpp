#include "core/index/roles.h"

#include "core/base/cancellation.h"
#include "core/base/text.h"

namespace tidemark {
namespace {

enum class Marker : std::uint8_t {
  None,
  Backward,
  Setup,
  Module,
  Optimizer,
  State,
  Communication,
  Sharding,
  KvCache,
  Workspace,
  Plain
};

Marker nativeMarker(std::string_view function) {
  const std::string_view name = function.substr(0, function.find('('));
  if (containsAny(name, {"autograd::Engine::", "torch::autograd::backward", "Tensor::_backward"}))
    return Marker::Backward;
  if (name.starts_with("torch::optim::")) return Marker::Optimizer;
  if (containsAny(name, {"getCurrentCUDABlasHandle", "getCUDABlasLtWorkspace", "getNewWorkspace"}))
    return Marker::Workspace;
  if (name.starts_with("c10d::")) return Marker::Communication;
  if (contains(name, "torch::nn::Module::to") || name.ends_with("Impl::reset")) return Marker::Setup;
  return name.ends_with("Impl::forward") ? Marker::Module : Marker::None;
}

Marker pythonMarker(std::string_view path, std::string_view function) {
  if (isOneOf(function, {"backward", "_engine_run_backward", "unpack_hook", "recompute_fn"}))
    return Marker::Backward;
  // An optimizer that takes a closure has the whole forward pass beneath its frames.
  if (isOneOf(function, {"closure", "_wrap_closure", "training_step", "_recursive_to"})) return Marker::Plain;
  if (contains(path, "torch/distributed/fsdp/") || contains(path, "torch/distributed/_composable/fsdp/")) {
    const bool builds =
        isOneOf(function, {"__init__", "fully_shard", "_init_sharded_param", "reset_sharded_param"});
    return builds ? Marker::Setup : Marker::Sharding;
  }
  if (containsAny(path, {"torch/nn/parallel/distributed.py", "torch/distributed/distributed_c10d.py",
                         "torch/distributed/algorithms/ddp_comm_hooks/", "_functional_collectives.py",
                         "deepspeed/comm/"})) {
    return Marker::Communication;
  }
  if (containsAny(path, {"torch/optim/", "torch/distributed/optim/"}) && !path.ends_with("swa_utils.py")) {
    return isOneOf(function, {"_init_group", "__init__", "load_state_dict"}) ? Marker::State
                                                                             : Marker::Optimizer;
  }
  if (endsWithAny(path, {"transformers/cache_utils.py", "/kv_cache.py"})) return Marker::KvCache;
  if (contains(path, "torch/nn/modules/")) {
    if (isOneOf(function, {"_apply", "__init__", "flatten_parameters", "load_state_dict"}))
      return Marker::Setup;
    if (function == "_call_impl") return Marker::Module;
  }
  if (isOneOf(function, {"from_pretrained", "set_module_tensor_to_device", "_materialize_copy"}))
    return Marker::Setup;
  return function == "forward" ? Marker::Module : Marker::None;
}

}  // namespace

Roles::Roles(const StackTable& stacks, const Sites& sites) {
  std::vector<Marker> markers(stacks.frameCount());
  for (FrameId frame{}; frame < markers.size(); ++frame) {
    stopIfCancelled(frame);
    const std::string_view function = stacks.function(frame);
    markers[frame] =
        sites.isPython(frame) ? pythonMarker(sites.path(frame), function) : nativeMarker(function);
  }
  markers[BackwardPass] = Marker::Backward;
  const auto isInOutline = [&](StackId stack) {
    return sites.isPython(stacks.innermost(stack)) == sites.hasPython();
  };
  // Two stacks share an outline only if frames that it leaves out come between its own.
  bool isInterleaved = false;
  for (StackId stack{1}; stack < stacks.stackCount() && !isInterleaved; ++stack)
    isInterleaved =
        isInOutline(stack) && stacks.caller(stack) != kEmptyStack && !isInOutline(stacks.caller(stack));
  // As in StackTable, since most outlines have one callee.
  std::vector<OutlineId> firstCallees(isInterleaved ? stacks.stackCount() : 0);
  HashMap<std::uint64_t, OutlineId> otherCallees;
  const auto knownCallee = [&](OutlineId caller, FrameId frame) -> OutlineId& {
    OutlineId& first = firstCallees[caller];
    return first == 0 || outlines_[first].frame == frame ? first : otherCallees[pairKey(caller, frame)];
  };
  std::vector<StackId> places(1);
  reserveLarge(places, stacks.stackCount());
  reserveLarge(outlines_, stacks.stackCount());
  // The innermost marker decides, but nothing beneath a backward frame leaves the backward pass.
  roles_ = stacks.derive<StackRole>({}, [&](StackRole role, StackId stack) {
    const FrameId frame = stacks.innermost(stack);
    if (isInOutline(stack)) {
      if (role.outline == 0) role.root = stacks.frame(frame).function;
      OutlineId fresh = 0;
      OutlineId& known = isInterleaved ? knownCallee(role.outline, frame) : fresh;
      if (known == 0) {
        known = outlines_.size();
        outlines_.push_back({role.outline, frame, outlines_[role.outline].depth + 1});
        places.push_back(stack);
      }
      role.outline = known;
    }
    role.place = role.outline == 0 ? stack : places[role.outline];
    switch (markers[frame]) {
      case Marker::None: break;
      case Marker::Backward: role.backward = true; [[fallthrough]];
      case Marker::Plain: role.role = Role::Unknown; break;
      case Marker::Setup: role.role = Role::Setup; break;
      case Marker::State: role.makesState = true; [[fallthrough]];
      case Marker::Optimizer: role.role = Role::Optimizer; break;
      case Marker::Communication: role.role = Role::Communication; break;
      case Marker::Sharding: role.role = role.role == Role::Setup ? Role::Setup : Role::Communication; break;
      case Marker::KvCache: role.makesCache = true; break;
      case Marker::Workspace: role.makesWorkspace = true; break;
      case Marker::Module:
        role.role = Role::Module;
        if (role.moduleCall == kEmptyStack) role.moduleCall = stack;
    }
    return role;
  });
}

}  // namespace tidemark
