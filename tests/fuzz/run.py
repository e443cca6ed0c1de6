"""Builds the libFuzzer targets with ASan and UBSan, seeds them from tests/data, and runs each in turn.

Start it with `./dev exec python tests/fuzz/run.py`. What a fuzzer finds is saved in build/fuzz/found.
"""

import argparse
import base64
import gzip
import json
import os
import pickle
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data"
BUILD = ROOT / "build/fuzz"
FLAGS = "-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
LONGEST = 10_000


def files(*patterns: str) -> Iterator[bytes]:
    for path in sorted(path for pattern in patterns for path in DATA.rglob(pattern)):
        yield gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def unpack_lz4(data: bytes) -> bytes:
    return subprocess.run(["lz4", "-dcf"], input=data, capture_output=True, check=True).stdout


def pickles() -> Iterator[bytes]:
    """A real snapshot is too long to mutate well, so each keeps a few events and shallow stacks."""
    yield from files("memory_stats.pickle", "older_than_trace.pickle", "names_a_function.pickle")
    for protocol, data in enumerate(files("steady.pickle.gz", "oom_fr*.pickle", "streams*.gz", "expand*.gz")):
        snapshot = pickle.loads(data)
        snapshot["segments"] = snapshot["segments"][:2]
        snapshot["external_annotations"] = snapshot["external_annotations"][-4:]
        trace = snapshot["device_traces"][0] = snapshot["device_traces"][0][-60:]
        for segment in snapshot["segments"]:
            del segment["blocks"][3:]
            trace = [*trace, segment, *segment["blocks"]]
        for entry in trace:
            del entry.get("frames", [])[1:-3]
        yield pickle.dumps(snapshot, 2 + protocol % 4)


def traces() -> Iterator[bytes]:
    yield from files("*.trace.json", "snapshot_as_json.json", "memory_timeline*.gz")
    events = json.loads(next(files("profiler_stacks.pt.trace.json.gz")))["traceEvents"]
    events.sort(key=lambda event: event.get("ts", 0))
    memory = [i for i, event in enumerate(events) if event["name"] == "[memory]"]
    for middle in memory[20 :: len(memory) // 12]:
        yield json.dumps({"traceEvents": events[middle - 20 : middle + 20]}).encode()


def pages() -> Iterator[bytes]:
    for data in pickles():
        yield b'<script>const local_files = [{"base64": "%s"}]</script>' % base64.b64encode(data)
    yield from (b"<script>" + data for data in files("*.trace.json"))


def fresh_capture() -> bytes:
    """In the format of the memray that is installed."""
    out = BUILD / "capture.bin"
    subprocess.run(
        ["memray", "run", "-qf", "--no-compress", "-o", out, "-c", "[bytes(999) for _ in 'abc']"], check=True
    )
    return out.read_bytes()


def recordings() -> Iterator[bytes]:
    """Whole files, and the records of their first chunks, which the fuzzer packs again."""
    for data in files("*.tidemark"):
        yield data
        at, records = 16, b""
        while at < len(data) and len(records) < LONGEST:
            stored = struct.unpack_from("<I", data, at + 4)[0]
            legacy_frame = struct.pack("<II", 0x184C2102, stored) + data[at + 24 : at + 24 + stored]
            records += unpack_lz4(legacy_frame)
            at += 24 + stored
            if len(records) <= LONGEST:
                yield records


SEEDS = {
    "pickle": pickles,
    "json": traces,
    "html": pages,
    "memray": lambda: [*map(unpack_lz4, files("memray_*.bin")), fresh_capture()],
    "log": lambda: files("*.log"),
    "tidemark": recordings,
    "filter": lambda: [
        b'path:lab/*.py -fn:"a b" size >= 1.5 MiB step:0-2 category:act main\nevent:3-9',
        b"\nconf expandable_segments:True,max_split_size_mb:64,roundup_power2_divisions:[256:1,>:4]",
    ],
}


def build(names: list[str]) -> None:
    settings = {"CMAKE_CXX_COMPILER": "clang++-22", "CMAKE_CXX_FLAGS": f"{FLAGS} -D_GLIBCXX_ASSERTIONS"}
    settings |= {"CMAKE_PREFIX_PATH": os.environ["CONDA_PREFIX"], "TIDEMARK_FUZZ": "ON"}
    settings |= {"TIDEMARK_GUI": "OFF", "TIDEMARK_LIVE": "OFF"}
    options = [f"-D{name}={value}" for name, value in settings.items()]
    subprocess.run(["cmake", "-S", ROOT, "-B", BUILD, "-G", "Ninja", *options], check=True)
    subprocess.run(["cmake", "--build", BUILD, "--target", *(f"{name}_fuzzer" for name in names)], check=True)


def fuzz(name: str, seconds: int) -> bool:
    corpus, found = BUILD / "corpus" / name, BUILD / "found"
    for folder in (corpus, found):
        folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[name]()):
        (corpus / f"seed{number}").write_bytes(seed[:LONGEST])
    options = [f"-max_total_time={seconds}", f"-max_len={LONGEST}", "-timeout=60", "-malloc_limit_mb=256"]
    command = [str(BUILD / f"bin/{name}_fuzzer"), *options, f"-artifact_prefix={found}/{name}-", str(corpus)]
    return subprocess.run(command, check=False).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", choices=SEEDS, help="by default, all")

    parser.add_argument("--seconds", type=int, default=300, help="for each")
    arguments = parser.parse_args()
    names = arguments.names or list(SEEDS)
    build(names)
    if failed := [name for name in names if not fuzz(name, arguments.seconds)]:
        raise SystemExit(f"Faults were found by: {', '.join(failed)}")


if __name__ == "__main__":
    main()
