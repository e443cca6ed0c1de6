"""`tidemark summary`, from the start of the process to its end."""

from harness import row


def run(bench):
    baseline = bench.baseline
    for options in ([], ["--json"], ["--filter", "size>1MiB -fn:backward"]):
        cost = bench.time(bench.tidemark, "summary", bench.file, *options)
        row(" ".join(["summary", *options]), cost, baseline)
    small = bench.generate(10_000)
    baseline = bench.pickle_load(small)
    row("summary, 10,000 events", bench.time(bench.tidemark, "summary", small), baseline)
