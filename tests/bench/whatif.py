"""`tidemark advise` and `whatif`, and what each further setting adds to it."""

from harness import Cost, row


def run(bench):
    baseline = bench.baseline
    command = [bench.tidemark, "whatif", bench.file]
    row("whatif, ranking the usual settings", bench.time(*command), baseline)
    row("advise", bench.time(bench.tidemark, "advise", bench.file), baseline)
    checked = bench.time(*command, "--conf", "")
    row("whatif, the default settings", checked, baseline)
    for conf in ("expandable_segments:True", "max_split_size_mb:128", "roundup_power2_divisions:4"):
        row(f"added by {conf}", Cost(max(bench.time(*command, "--conf", conf).seconds - checked.seconds, 0)))
