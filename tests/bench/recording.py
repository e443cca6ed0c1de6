"""What recording costs a trainer, beside torch.profiler, and how fast the collector and the window follow."""

import contextlib
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from subprocess import DEVNULL, PIPE

from harness import Cost, row


@contextlib.contextmanager
def started(*command, **options):
    with subprocess.Popen(list(map(str, command)), stdin=PIPE, stdout=PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def trainer(loop, python=sys.executable, env=None):
    return started(python, Path(__file__).with_name("timed_trainer.py"), loop, stderr=DEVNULL, env=env)


def overhead(bench, out, gpu=None):
    """One process is timed in turns, so that all figures see the same machine."""
    with trainer("on_request", gpu.python, gpu.environment()) if gpu else trainer("on_request") as process:

        def step(request=""):
            print(request, file=process.stdin, flush=True)
            return float(process.stdout.readline())

        def recorded(*options):
            with started(bench.tidemark, "attach", process.pid, "-o", out, *options, stderr=DEVNULL):
                step()  # meanwhile it attaches; an idle processor would start slowly
                return step()

        ways = {
            "unrecorded": lambda: step() and step(),
            "recorded": recorded,
            "with --stacks all": lambda: recorded("--stacks", "all"),
        }
        if gpu:
            ways["under _record_memory_history"] = lambda: step("history")
        else:
            ways["under torch.profiler"] = lambda: step("profile")
        turns = [{name: way() for name, way in ways.items()} for _ in range(2 * bench.repeats)]
    for name in ways:
        slowdown = statistics.median(turn[name] / turn["unrecorded"] for turn in turns) - 1
        row(f"a step, {name} ({slowdown:+.0%})", Cost(statistics.median(turn[name] for turn in turns)))


def attach_pause(bench, out):
    with trainer("longest_pause") as process:
        process.stdout.readline()
        with started(bench.tidemark, "attach", process.pid, "-o", out, stderr=DEVNULL):
            row("the longest pause at an attach", Cost(float(process.stdout.readline())))


def throughput(bench, out):
    seconds = 5
    with trainer("flood") as process:
        process.stdout.readline()
        with started(
            bench.tidemark, "attach", process.pid, "-o", out, "--seconds", seconds, stderr=PIPE
        ) as recorder:
            told = recorder.stderr.read()
            usage = os.wait4(recorder.pid, 0)[2]
    events = int(re.search(r"Recorded ([\d,]+)", told)[1].replace(",", ""))
    busy = (usage.ru_utime + usage.ru_stime) / seconds
    kept = "ENDED EARLY" if "ends early" in told else "none lost"
    print(
        f"  {events / seconds / 1e6:.1f}M events a second, {kept}, with the collector on {busy:.0%} of a core"
    )


def long_run(bench, out):
    """A file of the default size."""
    with trainer("endless") as process:
        process.stdout.readline()
        with started(bench.tidemark, "attach", process.pid, "-o", out, stderr=DEVNULL):
            while not out.exists() or out.stat().st_size < 100 * 2**20:
                time.sleep(0.5)
    for options in ([], ["--all-steps"]):
        cost = bench.time(bench.tidemark, "summary", out, *options, repeats=3)
        row(" ".join(["summary of a file of 100 MiB", *options]), cost)


def window(bench, out):
    with trainer("endless") as process:
        process.stdout.readline()
        subprocess.run([bench.bin / "live_bench", str(process.pid), out], env=bench.offscreen, check=True)


def run(bench):
    if not (bench.bin.parent / "lib/tidemark").exists():
        return
    out = bench.scratch / "bench.tidemark"
    for measure in (overhead, attach_pause, throughput, long_run, window):
        measure(bench, out)
        out.unlink()
