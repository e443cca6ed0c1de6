"""Writes small snapshots, for the cases that no real recording shows."""

import gzip
import pickle
from pathlib import Path

from program import DATA

SNAPSHOTS = DATA / "snapshots"
MIB = 1 << 20


def load(name):
    """One of the project's own recordings."""
    return pickle.loads(gzip.decompress((SNAPSHOTS / f"{name}.pickle.gz").read_bytes()))


def save(path, snapshot):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(pickle.dumps(snapshot))
    return path


def frames_of(snapshot):
    """Each frame once, to be edited in place."""
    owners = [event for trace in snapshot["device_traces"] for event in trace]
    owners += [block for segment in snapshot["segments"] for block in segment["blocks"]]
    return list({id(frame): frame for owner in owners for frame in owner.get("frames", [])}.values())


def holding(blocks, oom_at=None, device=0, **fields):
    """A snapshot that allocates each (bytes, frame, ...) and keeps it. A frame is (file, line, function)."""
    total = sum(size for size, *_ in blocks)
    address = base = 1 << 40
    events = [{"action": "segment_map", "addr": base, "size": total, "stream": 0, "time_us": 1}]
    final = []
    for size, *stack in blocks:
        frames = [{"filename": file, "line": line, "name": function} for file, line, function in stack]
        event = {"action": "alloc", "addr": address, "size": size, "stream": 0, "time_us": len(events) + 1}
        events.append(event | {"frames": frames} | fields)
        state = {"address": address, "state": "active_allocated", "frames": frames}
        final.append(state | {"size": size, "requested_size": size})
        address += size
    if oom_at:
        events.append({"action": "oom", "size": 64 * MIB, "device_free": 0, "time_us": oom_at})
    segment = {"device": device, "address": base, "total_size": total, "is_expandable": True, "blocks": final}
    return {"segments": [segment], "device_traces": [[]] * device + [events]}


def of_size(mebibytes, **options):
    return holding([(mebibytes * MIB, ("/app/train.py", 5, "step"))], **options)
