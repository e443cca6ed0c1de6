"""Profiler traces beside json.load, and memray captures beside `memray stats`."""

import gzip
import re
import subprocess
import sys
from pathlib import Path

from harness import row, run_once

RECORDED = Path(__file__).parents[1] / "data/formats/profiler_stacks.pt.trace.json.gz"
JSON_LOAD = "import json, os, sys; trace = json.load(open(sys.argv[1])); os._exit(0)"

# Each turn makes and frees about 100 objects, from a few stacks, and keeps one.
WORKLOAD = """
import json, sys
def parse(turn): return json.loads(json.dumps({f"key{i}": [turn + i, i / 3] for i in range(8)}))
kept = [parse(turn).popitem() for turn in range(int(sys.argv[1]))]
"""


def write_trace(path, size):
    """Repeats the events of a trace recorded on a GPU, later each time."""
    head, events, tail = re.fullmatch(
        r'(.*?"traceEvents": \[)(.*)(\].*)', gzip.decompress(RECORDED.read_bytes()).decode(), re.DOTALL
    ).groups()
    parts = re.split(r'(?<="ts": )(\d+)', events)
    times = list(map(int, parts[1::2]))
    with path.open("w") as out:
        out.write(head)
        for turn in range(max(1, size // len(events))):
            parts[1::2] = [str(time + turn * 200_000) for time in times]
            out.write(("," if turn else "") + "".join(parts))
        out.write(tail)


def traces(bench):
    for size in (3_500_000, 500_000_000):
        path = bench.scratch / "trace.json"
        run_once([sys.executable, __file__, path, size])  # a child's peak RSS starts at its parent's
        baseline = bench.time(sys.executable, "-S", "-c", JSON_LOAD, path, repeats=1)
        row(f"json.load, {path.stat().st_size / 1e6:.1f} MB trace", baseline)
        row("summary", bench.time(bench.tidemark, "summary", path, repeats=3), baseline)
        path.unlink()


def captures(bench):
    memray = [sys.executable, "-m", "memray"]
    path = bench.scratch / "capture.bin"
    for turns in (500, 27_000, 235_000):
        run_once([*memray, "run", "-q", "-f", "--trace-python-allocators", "-o", path, "-c", WORKLOAD, turns])
        count = "import memray, sys; print(memray.FileReader(sys.argv[1]).metadata.total_allocations)"
        records = int(subprocess.check_output([sys.executable, "-c", count, path]))
        baseline = bench.time(*memray, "stats", path, repeats=1)
        row(f"memray stats, {records:,} records", baseline)
        row("summary", bench.time(bench.tidemark, "summary", path, repeats=3), baseline)


def run(bench):
    traces(bench)
    captures(bench)


if __name__ == "__main__":
    write_trace(Path(sys.argv[1]), int(sys.argv[2]))
