"""generate.py OUT.pickle EVENTS: a snapshot of a transformer in training, with C++ and Python stacks.

It is laid out and pickled as PyTorch does it, and its blocks are placed as the caching allocator would.
"""

import pickle
import sys
from functools import cache

MIB = 2**20
LAYERS, WIDTH, TOKENS = 24, 1024, 2048
TORCH = "/opt/env/lib/python3.12/site-packages/torch"
# The line in the model, the operator, the size of its result in widths, and that of its weight.
OPERATORS = [
    (21, "layer_norm", 1, 0),
    (22, "addmm", 3, 3),
    (23, "rope", 2, 0),
    (24, "attention", 1, 0),
    (25, "addmm", 1, 1),
    (26, "add", 1, 0),
    (27, "layer_norm", 1, 0),
    (28, "addmm", 4, 4),
    (29, "gelu", 4, 0),
    (30, "addmm", 1, 4),
]


@cache
def frame(filename, line, name):
    return {"filename": filename, "line": line, "name": name}


def native(prefix, count):
    return [frame("??", 0, f"{prefix}_{i}(at::Tensor const&, c10::Scalar const&)") for i in range(count)]


def stack(operator, *python):
    """Innermost first."""
    frames = native("c10::cuda::CUDACachingAllocator::malloc", 6) + native(f"at::_ops::{operator}", 14)
    for place in python:
        frames += [frame(*place), *native("_PyEval_Call", 3)]
    return frames + native("Py_RunMain" if python else "torch::autograd::Engine::thread_main", 6)


def trainer(line):
    return [("/home/ml/job/train.py", line, "step"), ("/home/ml/job/train.py", 60, "<module>")]


class Allocator:
    """Best fit with splitting and merging, in a small and a large pool."""

    def __init__(self):
        self.events, self.segments, self.owners = [], [], {}

    def record(self, action, address, size, frames):
        self.events.append({"action": action, "addr": address, "size": size, "stream": 0, "frames": frames})

    def reserve(self, size, frames):
        small = size <= MIB
        total = 2 * MIB if small else 20 * MIB if size < 10 * MIB else -(-size // (2 * MIB)) * 2 * MIB
        address = (self.segments[-1]["address"] if self.segments else 0x7F00_0000_0000) - total
        block = {"address": address, "size": total, "requested_size": 0, "state": "inactive", "frames": []}
        segment = {"device": 0, "address": address, "total_size": total, "stream": 0, "blocks": [block]}
        self.segments.append(segment | {"segment_type": "small" if small else "large"})
        self.record("segment_alloc", address, total, frames)
        return block, segment["blocks"]

    def allocate(self, requested, frames):
        size = -(-requested // 512) * 512
        fits = [
            (block, segment["blocks"])
            for segment in self.segments
            if (segment["segment_type"] == "small") == (size <= MIB)
            for block in segment["blocks"]
            if block["state"] == "inactive" and block["size"] >= size
        ]
        best = min(fits, key=lambda fit: (fit[0]["size"], fit[0]["address"]), default=None)
        block, blocks = best or self.reserve(size, frames)
        if (rest := block["size"] - size) > (0 if size <= MIB else MIB):
            blocks.insert(blocks.index(block) + 1, block | {"address": block["address"] + size, "size": rest})
            block["size"] = size
        block.update(state="active_allocated", requested_size=requested, frames=frames)
        self.owners[block["address"]] = blocks
        self.record("alloc", block["address"], requested, frames)
        return block

    def free(self, block, frames):
        for action in ("free_requested", "free_completed"):
            self.record(action, block["address"], block["requested_size"], frames)
        block.update(state="inactive", frames=[])
        blocks = self.owners.pop(block["address"])
        at = blocks.index(block)
        for left in (at, at - 1):
            if (
                0 <= left < len(blocks) - 1
                and blocks[left]["state"] == blocks[left + 1]["state"] == "inactive"
            ):
                blocks[left]["size"] += blocks.pop(left + 1)["size"]


def weight_size(weight):
    return 4 * WIDTH * (WIDTH * weight or 1)


def train_step(memory, state):
    """Returns how many events came before the optimizer's."""
    saved, gradients = [], []
    call = (f"{TORCH}/nn/modules/module.py", 1790, "_call_impl")
    for layer in range(LAYERS):
        for line, operator, result, weight in OPERATORS:
            model = [(f"/home/ml/job/model/stage{layer // 4}.py", line, "forward"), call]
            frames = stack(operator, *model, ("/home/ml/job/model/net.py", 48, "forward"), call, *trainer(15))
            scratch = memory.allocate(4 * TOKENS, frames)
            saved.append((memory.allocate(4 * TOKENS * WIDTH * result, frames), operator, weight))
            memory.free(scratch, frames)
    for block, operator, weight in reversed(saved):
        frames = stack(f"{operator}_backward")
        incoming = memory.allocate(block["requested_size"], frames)
        gradients.append(memory.allocate(weight_size(weight), frames))
        memory.free(block, frames)
        memory.free(incoming, frames)
    update = len(memory.events)
    if not state:
        frames = stack("zeros_like", (f"{TORCH}/optim/adam.py", 176, "_init_group"), *trainer(18))
        state += [memory.allocate(gradient["requested_size"], frames) for gradient in 2 * gradients]
    frames = stack("sqrt", (f"{TORCH}/optim/adam.py", 540, "_single_tensor_adam"), *trainer(18))
    for gradient in gradients:
        memory.free(memory.allocate(gradient["requested_size"], frames), frames)
    frames = stack("reset", (f"{TORCH}/optim/optimizer.py", 1035, "zero_grad"), *trainer(19))
    for gradient in gradients:
        memory.free(gradient, frames)
    return update


def snapshot(events):
    memory, state, trace, annotations = Allocator(), [], [], []

    def now():
        return 1_800_000_000_000_000 + 9 * len(trace)

    def play(recorded):
        for event in recorded:
            # A list for each call, as PyTorch has it; the frames themselves are shared.
            frames = trace[-1]["frames"] if event["action"] == "free_completed" else list(event["frames"])
            start = {key: value for key, value in event.items() if key != "frames"}
            trace.append(start | {"time_us": now(), "compile_context": "N/A", "frames": frames})

    frames = stack(
        "to", (f"{TORCH}/nn/modules/module.py", 960, "_apply"), ("/home/ml/job/train.py", 55, "<module>")
    )
    for *_, weight in LAYERS * OPERATORS:
        memory.allocate(weight_size(weight), frames)
    play(memory.events)
    settled = False
    while len(trace) < events:
        # Once a step reserves nothing, every later step is the same.
        if not settled:
            memory.events = []
            update = train_step(memory, state)
            settled = all(event["action"] != "segment_alloc" for event in memory.events)
        for stage, part in (("START", memory.events[:update]), ("END", memory.events[update:])):
            play(part)
            annotations.append({"name": "Optimizer.step#Adam.step", "stage": stage, "time_us": now() - 1})
    settings = {"max_split_size": -1, "expandable_segments": False, "roundup_power2_divisions": {"1": 0}}
    return {
        "segments": memory.segments,
        "device_traces": [trace],
        "allocator_settings": settings,
        "external_annotations": annotations,
    }


if __name__ == "__main__":
    with open(sys.argv[1], "wb") as stream:
        pickle.dump(snapshot(int(sys.argv[2])), stream, protocol=4)
