"""Runs inside a Python trainer: reports module calls, names modules, and finds the tensors it already has.

It imports nothing of the trainer's and lets no Exception out.
"""

from __future__ import annotations

import functools
import gc  # noqa: F401  (the agent's `instances` calls it)
import itertools
import operator
import sys
import time
import weakref
from collections.abc import Callable, Iterator
from typing import Any

native: dict[str, Callable[..., Any]]  # the agent's functions, which it puts here first

NO_PURPOSE, PARAMETER, GRADIENT, OPTIMIZER_STATE = range(4)
# Wrappers are not part of a module's name, and share the row of what they wrap.
WRAPPED = ("_orig_mod", "_fsdp_wrapped_module", "_checkpoint_wrapped_module")
PARALLEL_WRAPPERS = ("DistributedDataParallel", "DataParallel")
SPARE_MONITORING_IDS = (4, 3)
FREE_SEARCHES = 16

undo: list[Callable[[], object]] = []
watched: dict[int, weakref.ref[Any]] = {}
roots: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
searches = 0
next_search = 0.0


def start(_: None) -> bool | None:
    """Returns False if it is too early."""
    torch = sys.modules.get("torch")
    if torch is None or getattr(torch.__spec__, "_initializing", False):
        return False
    stop(None)
    try:
        call = getattr(torch.nn.Module, "_wrapped_call_impl", torch.nn.Module.__call__).__code__
        swap = getattr(torch._C._dynamo.eval_frame, "set_eval_frame", None)
        native["configure"](torch.nn.Parameter, call, swap)
        if not monitor(call):
            hook(torch)
        with torch._C.DisableTorchFunction():
            adopt_tensors(torch)
    except Exception as error:
        native["note"](f"Modules or older tensors may be missing: {error!r}.")
    return None


def stop(_: None) -> None:
    global searches, next_search
    while undo:
        undo.pop()()
    watched.clear()
    roots.clear()
    searches, next_search = 0, 0.0


def monitor(call: Any) -> bool:
    """From Python 3.12 on, calls can be seen without PyTorch or its compiler noticing."""
    monitoring: Any = getattr(sys, "monitoring", None)
    spare = [tool for tool in SPARE_MONITORING_IDS if monitoring and monitoring.get_tool(tool) is None]
    if not spare:
        return False
    tool, events = spare[0], monitoring.events
    monitoring.use_tool_id(tool, "tidemark")
    undo.append(lambda: monitoring.free_tool_id(tool))
    monitoring.register_callback(tool, events.PY_START, native["on_start"])
    monitoring.register_callback(tool, events.PY_RETURN, native["on_end"])
    monitoring.register_callback(tool, events.PY_UNWIND, native["on_end"])
    monitoring.set_events(tool, events.PY_UNWIND)
    undo.append(lambda: monitoring.set_events(tool, 0))
    monitoring.set_local_events(tool, call, events.PY_START | events.PY_RETURN)
    undo.append(lambda: monitoring.set_local_events(tool, call, 0))
    return True


def hook(torch: Any) -> None:
    is_compiling, enter, leave = torch.compiler.is_compiling, native["enter"], native["leave"]

    # Unguarded, they would break the compiler's graphs.
    def before(module: Any, _inputs: Any) -> None:
        if not is_compiling():
            enter(module)

    def after(module: Any, _inputs: Any, _output: Any) -> None:
        if not is_compiling():
            leave(module)

    registry = torch.nn.modules.module
    key = -1  # PyTorch's own count up from 0
    for name, value in (
        ("_global_forward_hooks_always_called", True),
        ("_global_forward_hooks", after),
        ("_global_forward_pre_hooks", before),
    ):
        table = getattr(registry, name)
        table[key] = value
        undo.append(functools.partial(table.pop, key, None))


def adopt_tensors(torch: Any) -> None:
    """Runs beside the trainer, which may be inside PyTorch with the GIL let go. It must not read `.grad`:
    while that is being reset, it still points at the tensor that is being destroyed."""
    adopt = native["adopt"]
    for kind, purpose in ((torch.Tensor, NO_PURPOSE), (torch.nn.Parameter, PARAMETER)):
        # With no bytecode in between, the GIL stays here, and no tensor dies while it is listed.
        tensors = itertools.chain.from_iterable(map(native["instances"], [kind]))
        list(map(adopt, map(operator.attrgetter("_cdata"), tensors), itertools.repeat(purpose)))
    for optimizer in native["instances"](torch.optim.Optimizer):
        for state in list(vars(optimizer).get("state", {}).values()):
            for value in list(state.values()) if isinstance(state, dict) else ():
                if isinstance(value, torch.Tensor):
                    adopt(value._cdata, OPTIMIZER_STATE)


def describe(module: Any) -> None:
    """Names a module that is called for the first time, with the whole model that it is part of."""
    torch = sys.modules["torch"]
    define(module, None, "", "", 0)  # hidden, unless it gets a name below
    try:
        with torch._C.DisableTorchFunction():
            # Losses and transforms stand alone, but an attach can land on any layer of a model.
            root = find_root(module, torch) if searches == 0 or has_parameters(module) else module
            if has_parameters(root):
                define_tree(root, None, root_name(unwrap(root)[-1]), set())
            elif not isinstance(root, torch.fx.GraphModule):  # the compiler makes those
                define_tree(root, None, class_name(root), set())
    except Exception as error:
        native["note"](f"A module of class {class_name(module)} could not be named: {error!r}.")


def define(module: Any, parent: Any, name: str, kind: str, parameter_bytes: int) -> None:
    native["define"](module, parent, name, kind, parameter_bytes)
    # Another module may get this address.
    watched[id(module)] = weakref.ref(module, functools.partial(native["forget"], id(module)))


def children(module: Any) -> list[tuple[str, Any]]:
    return [
        (name, child) for name, child in list(vars(module).get("_modules", {}).items()) if child is not None
    ]


def has_parameters(module: Any) -> bool:
    return next(module.parameters(), None) is not None


def class_name(module: Any) -> str:
    kind = type(module)
    # FSDP derives a class on the fly.
    return str((kind.__bases__[-1] if kind.__bases__[0].__name__ == "FSDPModule" else kind).__name__)


def unwrap(module: Any) -> list[Any]:
    """The module and what it wraps, outermost first."""
    inner = dict(children(module))
    for name in ("module",) if type(module).__name__ in PARALLEL_WRAPPERS else WRAPPED:
        if name in inner:
            return [module, *unwrap(inner[name])]
    return [module]


def find_root(module: Any, torch: Any) -> Any:
    """A trainer may call only parts of its model, so the heap is searched for the whole."""
    global searches, next_search
    began = time.monotonic()
    if searches >= FREE_SEARCHES and began < next_search:
        return module  # modules are being made in the loop
    parents = {
        id(child): each for each in native["instances"](torch.nn.Module) for _, child in children(each)
    }
    while (parent := parents.pop(id(module), None)) is not None:
        module = parent
    if native["instances"](torch.optim.Optimizer):
        native["expect_optimizer"]()
    searches += 1
    next_search = began + 100 * (time.monotonic() - began)
    return module


def root_name(root: Any) -> str:
    """The first model has no name of its own, as in named_modules(); others go by their class."""

    def candidates() -> Iterator[str]:
        yield ""
        yield class_name(root)
        yield from (f"{class_name(root)}#{number}" for number in range(2, sys.maxsize))

    return next(name for name in candidates() if roots.setdefault(name, root) is root)


def define_tree(module: Any, parent: Any, name: str, seen: set[int]) -> None:
    layers = unwrap(module)
    inner = layers[-1]
    if id(inner) in seen:
        return
    seen.add(id(inner))
    own = sum(parameter_bytes(each, seen) for layer in layers for each in layer.parameters(recurse=False))
    for layer in layers:
        define(layer, parent, name, class_name(inner), own)
    for key, child in children(inner):
        # A model keeps its names when something wraps it later, as torch.export does.
        if not any(child is root for root in roots.values()):
            define_tree(child, inner, f"{name}.{key}" if name else key, seen)


def parameter_bytes(parameter: Any, seen: set[int]) -> int:
    if id(parameter) in seen:
        return 0
    seen.add(id(parameter))
    local = getattr(parameter, "_local_tensor", parameter)  # this rank's shard
    native["adopt"](local._cdata, PARAMETER)
    if (
        parameter.is_leaf and (gradient := parameter.grad) is not None
    ):  # safe here, on the trainer's own thread
        native["adopt"](getattr(gradient, "_local_tensor", gradient)._cdata, GRADIENT)
    return int(local.numel() * local.element_size())
