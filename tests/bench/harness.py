"""What the benchmark topics share: the input, its baseline, timing a command and printing a row."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

# A bare load that, like Tidemark, runs nothing that the file names, and spends no time on tidying up.
PICKLE_LOAD = """
import os, pickle, sys
class PlainData(pickle.Unpickler):
    def find_class(self, module, name):
        raise pickle.UnpicklingError(f"refused {module}.{name}")
snapshot = PlainData(open(sys.argv[1], "rb")).load()
os._exit(0)
"""


@dataclass
class Cost:
    seconds: float
    peak_rss: int | None = None


def run_once(command, env=None, status=0):
    """Wall time from start to exit, and the most memory that the process had resident."""
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=env) as process:
        _, wait_status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(wait_status)
    seconds = time.perf_counter() - start
    if process.returncode != status:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))


def row(label, cost, baseline=None):
    text = f"  {label:<46}{cost.seconds * 1000:>10.1f} ms"
    text += f"{cost.peak_rss / 2**20:>8.0f} MiB" if cost.peak_rss else " " * 12
    if baseline:
        text += f"{baseline.seconds / cost.seconds:>8.1f} times as fast"
        if cost.peak_rss and baseline.peak_rss:
            text += f", in {cost.peak_rss / baseline.peak_rss:.0%} of the memory"
    print(text.rstrip(), flush=True)


@dataclass
class Bench:
    bin: Path
    scratch: Path
    given: Path | None
    events: int
    repeats: int

    @property
    def tidemark(self):
        return self.bin / "tidemark"

    @property
    def offscreen(self):
        """An environment for the window that needs no display and leaves the user's settings alone."""
        return os.environ | {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(self.scratch / "config")}

    def generate(self, events):
        """A snapshot of about that many events."""
        path = self.scratch / f"generated_{events}.pickle"
        if not path.exists():
            # In another process, since a child's peak RSS starts at its parent's.
            run_once([sys.executable, Path(__file__).with_name("generate.py"), path, events])
        return path

    def alias(self, path, link=None):
        """Another name for a file, so that `diff` or a folder reads it again."""
        link = link or self.scratch / "alias"
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(path.resolve())
        return link

    @cached_property
    def file(self):
        return self.given or self.generate(self.events)

    def time(self, *command, env=None, status=0, repeats=None):
        costs = [run_once(command, env, status) for _ in range(repeats or self.repeats)]
        return Cost(statistics.median(cost.seconds for cost in costs), max(cost.peak_rss for cost in costs))

    def pickle_load(self, path):
        """Times it, and prints its row."""
        cost = self.time(sys.executable, "-S", "-c", PICKLE_LOAD, path, repeats=min(self.repeats, 3))
        row(f"pickle.load, {path.stat().st_size / 1e6:.1f} MB", cost)
        return cost

    @cached_property
    def baseline(self):
        """pickle.load of `file`."""
        return self.pickle_load(self.file)
