"""The window: how soon it is drawn, and how soon it answers. It is painted offscreen, by the CPU."""

import statistics
import subprocess

from harness import Cost, row


def run(bench):
    baseline = bench.baseline
    shot = ["--screenshot", bench.scratch / "window.png"]
    cost = bench.time(bench.tidemark, bench.file, *shot, env=bench.offscreen)
    row("start to drawn window, saved as PNG", cost, baseline)
    command = [bench.bin / "window_bench", bench.file]
    for line in subprocess.check_output(command, env=bench.offscreen, text=True).splitlines():
        label, *times = line.split("\t")
        if len(times) == 1:
            row(label, Cost(float(times[0])))
            continue
        percentiles = statistics.quantiles(map(float, times), n=20, method="inclusive")
        row(f"{label}, median", Cost(percentiles[9]))
        row(f"{label}, 95th percentile", Cost(percentiles[18]))
