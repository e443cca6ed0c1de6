"""How time and memory grow with ten times the events, and with the number of ranks."""

from harness import row


def time_events(bench):
    out = bench.scratch / "out"
    paths = [bench.generate(events) for events in (1_000_000, 10_000_000)]
    for command, *options in (["summary"], ["report", "-o", out], ["export", "--to", "pickle", "-o", out]):
        one, ten = (bench.time(bench.tidemark, command, path, *options) for path in paths)
        row(f"{command}, 1M events", one)
        row(f"{command}, 10M events", ten)
        print(
            f"    {ten.seconds / one.seconds:.1f} times as long, {ten.peak_rss / one.peak_rss:.1f} the memory"
        )


def time_ranks(bench):
    rank = bench.generate(100_000)
    bench.pickle_load(rank)
    for count in (4, 256, 1024):
        folder = bench.scratch / f"ranks_{count}"
        for number in range(count):
            bench.alias(rank, folder / f"rank{number}.pickle")
        row(f"summary of {count} such files", bench.time(bench.tidemark, "summary", folder, repeats=1))


def run(bench):
    time_events(bench)
    time_ranks(bench)
