"""Snapshots that reach the limits of a report."""

from trainer import MIB, holding

KIB = 1024


def on_devices(*snapshots):
    """One snapshot of several, which were made for devices 0, 1 and so on."""
    return {
        "segments": [segment for each in snapshots for segment in each["segments"]],
        "device_traces": [each["device_traces"][-1] for each in snapshots],
    }


def three_devices():
    """Device 1 peaks highest, and device 2 runs out of memory."""
    return on_devices(
        holding([(MIB, ("/app/first.py", 1, "f"))]),
        holding([(9 * MIB, ("/app/second.py", 1, "f"))], device=1),
        holding([(2 * MIB, ("/app/third.py", 1, "f"))], oom_at=9, device=2),
    )


def churning(count, spike_at):
    """One site keeps 4, 4 and 2 MiB, by two stacks. Small blocks come and go above them."""
    site = ("/app/model.py", 7, "build")
    first, second = ("/app/train.py", 1, "first"), ("/app/train.py", 2, "second")
    snapshot = holding([(4 * MIB, site, first), (4 * MIB, site, first), (2 * MIB, site, second)])
    segment, events = snapshot["segments"][0], snapshot["device_traces"][0]
    address = segment["address"] + segment["total_size"]
    segment["total_size"] += MIB
    events[0]["size"] += MIB
    segment["blocks"].append(
        {"address": address, "state": "inactive", "size": MIB, "requested_size": 0, "frames": []}
    )
    frames = [{"filename": "/app/train.py", "line": 9, "name": "loop"}]
    small, spike = (
        [
            {"action": action, "addr": address, "size": size, "stream": 0, "time_us": 9, "frames": frames}
            for action in ("alloc", "free_requested", "free_completed")
        ]
        for size in (KIB, MIB)
    )
    for index in range(count):
        events += spike if index == spike_at else small
    return snapshot
