"""What recording costs a trainer, beside torch.profiler, and how fast the collector and the window follow."""

import contextlib
import operator
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from subprocess import DEVNULL, PIPE

from harness import Cost, row

TRAINER = Path(__file__).with_name("timed_trainer.py")


@contextlib.contextmanager
def started(*command, **options):
    with subprocess.Popen(list(map(str, command)), stdin=PIPE, stdout=PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def trainer(*arguments):
    return started(sys.executable, TRAINER, *arguments, stderr=DEVNULL)


def take_turn(process):
    print(file=process.stdin, flush=True)
    return float(process.stdout.readline())


def compare_in_turns(model, bench, commands, env=None):
    """Each way has its own process, since a tool leaves one slower. Short turns even out noise."""
    with contextlib.ExitStack() as stack:
        processes = [
            stack.enter_context(started(*each, stderr=DEVNULL, env=env)) for each in commands.values()
        ]
        warm_up = 10
        turns = [list(map(take_turn, processes)) for _ in range(warm_up + 25 * bench.repeats)][warm_up:]
    times = list(zip(*turns, strict=True))
    for name, own in zip(commands, times, strict=True):
        overall = sum(own) / sum(times[0]) - 1
        usual = statistics.median(map(operator.truediv, own, times[0])) - 1
        row(f"{model}, {name} ({overall:+.0%}; median {usual:+.0%})", Cost(statistics.mean(own)))


def overhead(bench, out, gpu=None):
    rival, tool = ("_record_memory_history", "history") if gpu else ("torch.profiler", "profile")
    run = [bench.tidemark, "run", "-o"]
    for model in ("layers", "transformer"):
        plain = [gpu.python if gpu else sys.executable, TRAINER, "in_turns", model]
        commands = {
            "unrecorded": plain,
            "recorded": [*run, out, "--", *plain],
            "with --stacks all": [*run, out.with_stem("native"), "--stacks", "all", "--", *plain],
            f"under {rival}": [*plain, tool],
        }
        compare_in_turns(model, bench, commands, gpu and gpu.environment())


def overhead_in_cpp(bench, out):
    for batch in (64, 1024):
        plain = [bench.bin / "timed_trainer", batch]
        commands = {"unrecorded": plain, "recorded": [bench.tidemark, "run", "-o", out, "--", *plain]}
        compare_in_turns(f"C++, batch {batch}", bench, commands)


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
    for measure in (overhead, overhead_in_cpp, attach_pause, throughput, long_run, window):
        measure(bench, out)
        out.unlink()
