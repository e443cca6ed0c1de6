"""The report, written and opened in Firefox; then diff, check and export."""

import statistics
import subprocess
import sys
from pathlib import Path

from harness import Cost, row


def time_in_browser(page, repeats):
    sys.path.append(str(Path(__file__).parents[1] / "cli"))
    from browser import Browser

    browser = Browser(page.parent)
    try:
        times = []
        for _ in range(repeats):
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
        out.unlink(missing_ok=True)  # one kind of export does not replace another
        cost = bench.time(bench.tidemark, "export", bench.file, "--to", to, "-o", out)
        row(f"export to {to}, {out.stat().st_size / 1e6:.0f} MB", cost, baseline)
    print("  the report", flush=True)
    # In another process, since Selenium would add to the memory that later commands start with.
    subprocess.run([sys.executable, __file__, page, str(bench.repeats)], check=True)


if __name__ == "__main__":
    time_in_browser(Path(sys.argv[1]), int(sys.argv[2]))
