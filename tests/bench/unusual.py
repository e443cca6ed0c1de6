"""Every command on inputs of an unusual shape or wrapping, beside Python's load of the same file."""

import base64
import gzip
import json
import pickle
import random
import sys
from pathlib import Path

import generate
from generate import MIB, frame
from harness import row, run_once

BASE = 0x7F00_0000_0000


class Heap:
    """Blocks of 512 bytes, back to back."""

    def __init__(self):
        self.trace, self.segments = [], []

    def record(self, action, address, size, frames):
        time = 1_800_000_000_000_000 + len(self.trace)
        event = {"action": action, "addr": address, "size": size, "stream": 0, "time_us": time}
        self.trace.append(event | {"frames": list(frames)})

    def keep(self, frames):
        if not self.segments or len(self.segments[-1]["blocks"]) == 2 * MIB // 512:
            address = BASE + 2 * MIB * len(self.segments)
            self.segments.append({"address": address, "total_size": 2 * MIB, "device": 0, "blocks": []})
            self.record("segment_alloc", address, 2 * MIB, frames)
        blocks = self.segments[-1]["blocks"]
        block = {"address": self.segments[-1]["address"] + 512 * len(blocks), "size": 512}
        blocks.append(block | {"requested_size": 500, "state": "active_allocated", "frames": list(frames)})
        self.record("alloc", block["address"], 500, frames)

    def snapshot(self):
        return {"segments": self.segments, "device_traces": [self.trace]}


def trainer(line):
    return [frame(*place) for place in generate.trainer(line)]


def live_blocks():
    heap = Heap()
    for block in range(1_000_000):
        heap.keep([frame("/job/cache.py", block % 50 + 1, "remember"), frame("/job/train.py", 9, "<module>")])
    return heap.snapshot()


def distinct_stacks():
    heap, choose = Heap(), random.Random(1).randrange
    for _ in range(200_000):
        heap.keep(
            [frame(f"/job/part{choose(40)}.py", choose(1, 50), f"f{depth}") for depth in range(8)]
            + trainer(15)
        )
    return heap.snapshot()


def retried_ooms():
    heap = Heap()
    for block in range(200_000):
        heap.keep(trainer(block % 7 + 1))
        if block % 40 == 0:
            heap.record("oom", 0, 4096 * MIB, trainer(20))
    return heap.snapshot()


def short_steps():
    memory, heap = generate.Allocator(), Heap()
    for _ in range(100_000):
        blocks = [memory.allocate(4096 * line, trainer(line)) for line in (11, 12, 13)]
        for block in blocks:
            memory.free(block, trainer(14))
    for event in memory.events:
        heap.record(event["action"], event["addr"], event["size"], event["frames"])
    return {"segments": memory.segments, "device_traces": [heap.trace]}


def python_stacks(events=850_000):
    snapshot = generate.snapshot(events)
    for event in snapshot["device_traces"][0]:
        event["frames"][:] = [each for each in event["frames"] if each["line"]]
    return snapshot


def page():
    packed = base64.b64encode(pickle.dumps(generate.snapshot(850_000), 4))
    return b'<!DOCTYPE html><script>const local_files = [{"base64": "%s"}]</script>' % packed


def log():
    line = "[INFO] Memory usage step={} global_rank={} max_memory_reserved={} max_memory_allocated={}\n"
    return "".join(line.format(i // 256, i % 256, 2**33 + i, 2**32 + i) for i in range(1_000_000)).encode()


def pickled(make):
    return lambda: pickle.dumps(make(), 4)


INPUTS = {
    "1M live blocks.pickle": pickled(live_blocks),
    "200k distinct stacks.pickle": pickled(distinct_stacks),
    "5,000 OOMs.pickle": pickled(retried_ooms),
    "100k steps.pickle": pickled(short_steps),
    "Python stacks only.pickle": pickled(python_stacks),
    "850k events.pickle.gz": lambda: gzip.compress(pickle.dumps(generate.snapshot(850_000), 4), 6),
    "850k events.html": page,
    "200k events.json": lambda: json.dumps(python_stacks(200_000)).encode(),
    "1M lines.log": log,
}


def run(bench):
    out = bench.scratch / "out"
    for name in INPUTS:
        path = bench.scratch / name
        if not path.exists():
            run_once([sys.executable, __file__, path])  # a child's peak RSS starts at its parent's
        print(f"  {name}, {path.stat().st_size / 1e6:.0f} MB")
        baseline = bench.pickle_load(path) if path.suffix == ".pickle" else None
        commands = [["summary"], ["report", "-o", out]]
        if path.suffix == ".pickle":
            commands += [["diff", bench.alias(path)], ["export", "--to", "csv", "-o", out]]
        for command, *options in commands:
            row(command, bench.time(bench.tidemark, command, path, *options, repeats=3), baseline)


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(INPUTS[Path(sys.argv[1]).name]())
