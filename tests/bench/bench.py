"""Times Tidemark beside Python's bare pickle.load.

Every module in this folder that defines `run(bench)` is a topic; see harness.Bench for what it is given.
"""

import argparse
import importlib
import tempfile
from pathlib import Path

from harness import Bench


def topics():
    """Without importing the others, since every timed command starts with this process's memory."""
    paths = sorted(Path(__file__).parent.glob("*.py"))
    return [path.stem for path in paths if "\ndef run(bench" in path.read_text()]


def main():
    known = topics()
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "file", nargs="?", type=Path, help="an unpacked snapshot; by default, a generated one"
    )
    parser.add_argument("--bin", type=Path, required=True, help="the folder of the built programs")
    parser.add_argument("--only", action="append", choices=known, help="run this topic; may be repeated")
    parser.add_argument("--events", type=int, default=850_000, help="in the generated snapshot")
    parser.add_argument("--repeats", type=int, default=5, help="runs of each command; the median counts")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the generated inputs for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="tidemark-bench-") as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        bench = Bench(arguments.bin.resolve(), folder, arguments.file, arguments.events, arguments.repeats)
        for name in arguments.only or known:
            print(f"\n{name}", flush=True)
            importlib.import_module(name).run(bench)


if __name__ == "__main__":
    main()
