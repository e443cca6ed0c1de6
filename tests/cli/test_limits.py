"""Input past a stated limit is refused by name, in little memory; a changing file never crashes a read."""

import base64
import gzip
import json
import pickle
import random
import resource
import struct
import subprocess
import threading

import pytest
from program import DATA, SANITIZED, TIDEMARK, summary, tidemark
from trainer import MIB, SNAPSHOTS, holding

EVENT = {"action": "alloc", "addr": 512, "size": 512}
MEMRAY_START = b"memray\0" + struct.pack("<iI??", 12, 0x030D0000, False, False)


def capped(mebibytes):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (mebibytes * MIB, mebibytes * MIB))

    return {"preexec_fn": None if SANITIZED else cap}


def snapshot(*events, **others):
    return pickle.dumps({"segments": [], "device_traces": [list(events)]} | others)


def capture(records, calls=0):
    return MEMRAY_START + struct.pack("<4Q", calls, 0, 0, 0) + b"python\0" + bytes(4 + 8 + 8 + 3) + records


def bomb(start, filling):
    """4 GiB in 4 MB: a gzip file may have many members."""
    return gzip.compress(start) + 256 * gzip.compress(filling * (16 * MIB))


PAST_A_LIMIT = {
    "pickle nesting": (lambda: b"\x80\x04" + b"](" * 100_000, "100 levels of nesting"),
    "JSON nesting": (lambda: b'{"traceEvents": [{"a": ' + b"[" * 100_000, "100 levels of nesting"),
    "page nesting": (
        lambda: b'<script>[{"base64": "' + base64.b64encode(b"\x80\x04" + b"](" * 999),
        "100 levels of nesting",
    ),
    "declared string": (lambda: b"\x80\x04\x8d" + struct.pack("<Q", 2**62), "16,777,216 bytes in a string"),
    "declared memo": (lambda: b"\x80\x02}r\xff\xff\xff\x7f.", "memo index is larger than the file"),
    "JSON string": (
        lambda: json.dumps({"traceEvents": [{"name": "x" * (16 * MIB + 1)}]}).encode(),
        "16,777,216 bytes in a string",
    ),
    "memray string": (lambda: capture(b"\x0a" + b"x" * (17 * MIB)), "16,777,216 bytes in a string"),
    "memray line table": (lambda: capture(b"\x0e\1f\0a\0\0" + b"\xff" * 8 + b"\1"), "bytes in a string"),
    "stack": (lambda: snapshot(EVENT | {"frames": [{"filename": "a"}] * 20_001}), "20,000 frames"),
    "block": (lambda: snapshot(*[dict(EVENT) for _ in range(99)], EVENT | {"size": 2**51}), "in a block"),
    "device": (lambda: snapshot(segments=[{"device": 2**40, "total_size": 1}]), "4,096 devices"),
    "rank": (lambda: pickle.dumps({f"{2**30}.train.0.0.end": {"rss": 1}}), "1,048,576 ranks"),
    "counters": (lambda: pickle.dumps({"0.a.0.0.end": dict.fromkeys(map(str, range(1001)), 1)}), "counters"),
    "packed text": (lambda: bomb(b"a log", b" "), "500 bytes unpacked from each"),
    "packed JSON": (lambda: bomb(b'{"traceEvents": [', b" "), "500 bytes unpacked from each"),
    "packed pickle": (lambda: bomb(b"\x80\x04]", b"\x94"), "past the limit"),
    "declared chunk": (
        lambda: b"\x89TIDEMARK\r\n\n" + struct.pack("<7I", 1, 0, 2**30, 2**30, 0, 0, 1) + bytes(99),
        "ends before its first chunk",
    ),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit_the_refusal_names_it(name, tmp_path):
    make, cause = PAST_A_LIMIT[name]
    (tmp_path / "file").write_bytes(make())
    assert cause in tidemark("summary", tmp_path / "file", status=2, **capped(1024)).stderr


def test_a_declared_number_of_records_reserves_nothing(tmp_path):
    one_malloc = b"\xfe\x02\x40"
    (tmp_path / "file").write_bytes(capture(one_malloc + b"\1", calls=2**40))
    output = tidemark("summary", tmp_path / "file", "--json", **capped(128)).stdout
    assert json.loads(output)["devices"][0]["peak_requested"] == 64


@pytest.mark.skipif(SANITIZED, reason="needs a cap on memory")
def test_running_out_of_memory_is_a_refusal(tmp_path):
    (tmp_path / "file").write_bytes(b"\x80\x04](" + b"}(K\1K\2u" * 5_000_000 + b"e.")
    assert "not enough memory" in tidemark("summary", tmp_path / "file", status=2, **capped(128)).stderr


def test_what_is_just_within_the_limits_opens(tmp_path):
    deep = holding([(MIB, ("x" * (16 * MIB), 1, "f"))])
    deep["device_traces"][0][-1]["frames"] *= 20_000
    (tmp_path / "file").write_bytes(pickle.dumps(deep))
    assert summary(tmp_path / "file")["devices"][0]["peak_requested"] == MIB


@pytest.mark.parametrize(
    "source", [SNAPSHOTS / "varlen/default.pickle.gz", DATA / "formats/profiler_stacks.pt.trace.json.gz"]
)
@pytest.mark.parametrize("packed", [False, True])
def test_a_file_that_shrinks_and_grows_while_it_is_read(source, packed, tmp_path):
    content = source.read_bytes() if packed else gzip.decompress(source.read_bytes())
    whole = summary(source)["devices"][0]["peak_allocated"]
    path, done = tmp_path / "file", threading.Event()
    path.write_bytes(content)

    def rewrite():
        with path.open("r+b", buffering=0) as file:
            while not done.is_set():
                file.truncate(file.seek(random.randrange(len(content))))
                file.write(content[file.tell() :])

    writer = threading.Thread(target=rewrite)
    writer.start()
    try:
        for _ in range(25):
            result = subprocess.run([TIDEMARK, "summary", path, "--json"], capture_output=True, check=False)
            assert result.returncode in (0, 2), result.stderr
            if result.returncode == 0:
                output = json.loads(result.stdout)
                assert output["devices"][0]["peak_allocated"] == whole or "cut short" in str(output["notes"])
    finally:
        done.set()
        writer.join()
