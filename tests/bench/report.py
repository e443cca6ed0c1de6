"""The report, written and opened in Firefox; then diff, check and export."""

import statistics
import sys
from pathlib import Path

from harness import Cost, row


def time_in_browser(bench, page):
    sys.path.append(str(Path(__file__).parents[1] / "cli"))
    from browser import Browser

    browser = Browser(page.parent)
    try:
        times = []
        for _ in range(bench.repeats):
            browser.visit(page.name)
            times.append(browser.wait_until_drawn() / 1000)
    finally:
        browser.close()
    row("  until it is drawn in Firefox, first visit", Cost(times[0]))
    row("  the same, median", Cost(statistics.median(times)))


def run(bench):
    baseline = bench.baseline
    page = bench.scratch / "report.html"
    cost = bench.time(bench.tidemark, "report", bench.file, "-o", page)
    row(f"report, {page.stat().st_size / 1e6:.2f} MB", cost, baseline)
    other = bench.alias(bench.file)
    row("diff of two such files", bench.time(bench.tidemark, "diff", bench.file, other), baseline)
    cost = bench.time(bench.tidemark, "check", bench.file, "--max-peak", "1", "--no-leaks", status=1)
    row("check", cost, baseline)
    for to in ("csv", "perfetto", "pickle"):
        out = bench.scratch / "exported"
        cost = bench.time(bench.tidemark, "export", bench.file, "--to", to, "-o", out)
        row(f"export to {to}, {out.stat().st_size / 1e6:.0f} MB", cost, baseline)
    # Last, since Selenium would add to the memory that the commands above start with.
    print("  the report", flush=True)
    time_in_browser(bench, page)
