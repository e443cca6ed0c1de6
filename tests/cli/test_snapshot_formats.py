"""Every schema and encoding of the allocator's snapshot."""

import base64
import collections
import gzip
import json
import pickle
import random
import struct

import pytest
from program import DATA, summary, tidemark

MIB = 2**20
BASE = 0x7F00_0000_0000
FIGURES = [
    f"{when}_{what}"
    for when in ("peak", "final")
    for what in ("requested", "allocated", "active", "reserved")
]
TRUTHS = sorted(path for path in DATA.rglob("*.truth.json") if not path.name.startswith("memray"))


def frames(line):
    return [{"filename": "/lab/train.py", "line": line, "name": "step"}]


def event(action, address, size, line=1, **more):
    return {"action": action, "addr": address, "size": size, "stream": 0, "frames": frames(line), **more}


def freed(address, size):
    return [event("free_requested", address, size), event("free_completed", address, size)]


def block(size, requested=None, state="active_allocated", line=1, **more):
    return {"size": size, "requested_size": requested or size, "state": state, "frames": frames(line), **more}


def segment(blocks, address=BASE, size=2 * MIB, device=0, **more):
    rest = {"size": size - sum(each["size"] for each in blocks), "requested_size": 77, "state": "inactive"}
    return {"device": device, "address": address, "total_size": size, "blocks": [*blocks, rest], **more}


def simple(base=BASE):
    """Keeps 1,000 bytes, and peaks with 3,000 more."""
    events = [event("segment_alloc", base, 2 * MIB), event("alloc", base, 1000, 10)]
    events += [event("alloc", base + 1024, 3000, 20), *freed(base + 1024, 3000)]
    return {
        "segments": [segment([block(1024, 1000, line=10, address=base)], base)],
        "device_traces": [events],
    }


SIMPLE = [4000, 4096, 4096, 2 * MIB, 1000, 1024, 1024, 2 * MIB]


def figures(device):
    return [device[key] for key in FIGURES]


def sites(device):
    return {site["site"].removeprefix("/lab/train.py:"): site["bytes"] for site in device["top_sites"]}


@pytest.fixture
def save(tmp_path):
    def write(content):
        path = tmp_path / "input"
        path.write_bytes(content if isinstance(content, bytes) else pickle.dumps(content))
        return path

    return write


@pytest.mark.parametrize("path", TRUTHS, ids=lambda path: path.name.removesuffix(".truth.json"))
def test_recordings_have_the_allocators_own_figures(path):
    truth = json.loads(path.read_text())
    recording = path.with_name(truth["file"])
    if truth.get("refused"):
        assert tidemark("summary", recording, status=2).stdout == ""
        return
    result = summary(recording)
    [device] = [
        d for d in result["devices"] if (d["kind"], d["index"]) == ("accelerator", truth.get("device", 0))
    ]
    assert {key: device[key] for key in FIGURES if key in truth} == {
        key: truth[key] for key in FIGURES if key in truth
    }
    assert result["notes"] or not truth.get("noted")


def as_page(data):
    files = json.dumps([{"name": "snapshot.pickle", "base64": base64.b64encode(data + b"\0\0").decode()}])
    return f"\n<!DOCTYPE html>\n<script>\nconst local_files = {files}\n</script>".encode()


ENCODINGS = {
    **{
        f"protocol {number}": lambda data, number=number: pickle.dumps(data, number)
        for number in (2, 3, 4, 5)
    },
    "ordered dict": lambda data: pickle.dumps(collections.OrderedDict(data)),
    "keys reversed": lambda data: pickle.dumps(dict(reversed(data.items()))),
    "json": lambda data: json.dumps(data).encode(),
    "json from Windows": lambda data: (
        json.dumps(data, indent=1, sort_keys=True).replace("\n", "\r\n").encode("utf-8-sig")
    ),
    "gzipped json": lambda data: gzip.compress(json.dumps(data).encode(), 1),
    "gzip in two parts": lambda data: b"".join(
        gzip.compress(part, 1) for part in (pickle.dumps(data)[:999], pickle.dumps(data)[999:])
    ),
    "page": lambda data: as_page(pickle.dumps(data)),
    "formatted page": lambda data: as_page(pickle.dumps(data)).replace(b'"base64": ', b"base64:\r\n    "),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("name", ["streams_and_graphs", "libtorch"])
def test_every_encoding_gives_the_same_summary(name, encoding, save):
    path = DATA / f"snapshots/{name}.pickle.gz"
    result = summary(save(ENCODINGS[encoding](pickle.loads(gzip.decompress(path.read_bytes())))))
    assert result == summary(path)


def test_standard_input():
    with (DATA / "snapshots/steady.pickle.gz").open("rb") as stream:
        result = json.loads(tidemark("summary", "-", "--json", stdin=stream).stdout)
    assert result == summary(DATA / "snapshots/steady.pickle.gz")


@pytest.mark.parametrize("encode", [pickle.dumps, lambda data: json.dumps(data).encode()])
def test_1_13_is_a_list_of_segments(encode, save):
    history = [{"addr": BASE, "real_size": 1000, "frames": frames(10)}]
    blocks = [
        {"size": 1024, "state": "active_allocated", "history": history},
        {"size": 512, "state": "active_allocated"},
    ]
    [device] = summary(save(encode([segment(blocks)])))["devices"]
    assert figures(device) == [None] * 4 + [1512, 1536, 1536, 2 * MIB]
    assert sites(device) == {"10": 1000, "no stack recorded": 512}


def test_2_0_has_history_and_no_block_addresses(save):
    data = simple()
    kept, rest = data["segments"][0]["blocks"]
    kept["history"] = [{"addr": kept.pop("address"), "real_size": 1000, "frames": kept.pop("frames")}]
    rest["history"] = [{"addr": BASE + 1024, "real_size": 3000, "frames": frames(20)}]
    result = summary(save(data))
    assert (figures(result["devices"][0]), result["notes"]) == (SIMPLE, [])


def test_keys_and_actions_of_2_3_to_2_14(save):
    data = simple()
    events = data["device_traces"][0]
    events[2:2] = [event("snapshot", 0, 1024), event("annotate", BASE, 0), event("from_the_future", 1, -1)]
    for time, each in enumerate(events):
        each |= {"time_us": 1_700_000_000_000_000 + time, "compile_context": "N/A", "user_metadata": "x"}
        each |= {"pool_id": (0, 0), "forward_frames": ["File a.py, line 1\n"], "unknown": {"a": [1.5, None]}}
        each["frames"][0] |= {"fx_node_name": "add", "fx_node_op": "call_function", "fx_original_trace": "y"}
    data["allocator_settings"] = {"max_split_size": -1, "expandable_segments": False}
    data["external_annotations"] = [
        {"name": "a", "stage": "START", "device": 0, "time_us": 1_700_000_000_000_001}
    ]
    result = summary(save(data))
    assert (figures(result["devices"][0]), result["notes"]) == (SIMPLE, [])
    assert sites(result["devices"][0]) == {"20": 3000, "10": 1000}
    assert result["allocator_settings"] == {"max_split_size": "-1", "expandable_segments": "False"}


@pytest.mark.parametrize("state", ["active_pending_free", "active_awaiting_free"])
def test_a_block_that_waits_for_a_stream_is_active_but_not_allocated(state, save):
    data = simple()
    data["segments"][0]["blocks"][0]["state"] = state
    data["device_traces"][0].append(event("free_requested", BASE, 1000))
    assert figures(summary(save(data))["devices"][0])[4:7] == [1000, 0, 1024]


def test_several_devices_and_pinned_host_memory(save):
    data = simple()
    data["device_traces"].insert(0, [])
    data["segments"][0]["device"] = 1
    data["host_segments"] = [segment([block(256, address=4096)], 4096, 256, -1)]
    data["host_traces"] = [event("segment_alloc", 4096, 256), event("alloc", 4096, 256)]
    gpu, host = summary(save(data))["devices"]
    assert (gpu["index"], figures(gpu)) == (1, SIMPLE)
    assert (host["kind"], figures(host)) == ("host", [256] * 8)


@pytest.mark.parametrize(
    "base", [0xFF00_0000_0000_0000, 0xFF00_0000_0000_0000 - 2**64], ids=["Python", "C++"]
)
def test_xpu_addresses_pass_2_to_the_63(base, save):
    assert figures(summary(save(simple(base)))["devices"][0]) == SIMPLE


def test_npu_pads_requests_and_puts_workspaces_first(save):
    workspace = BASE + 2**30
    events = [
        event(action, workspace, 2 * MIB) for action in ("workspace_snapshot", "segment_alloc", "alloc")
    ]
    events += [
        event("segment_alloc", BASE, 2 * MIB),
        *(event("alloc", BASE + i * 1536, 1024) for i in range(9)),
    ]
    events += freed(BASE + 8 * 1536, 1024)
    segments = [segment([block(1536, 1024)] * 8), segment([block(2 * MIB)], workspace)]
    result = summary(save({"segments": segments, "device_traces": [events]}))
    [device] = result["devices"]
    assert (device["peak_allocated"], device["peak_reserved"], result["notes"]) == (
        2 * MIB + 9 * 1536,
        4 * MIB,
        [],
    )


@pytest.mark.parametrize("dropped", [1, 2, 3])
def test_a_ring_that_wrapped_keeps_the_peak_of_what_is_left(dropped, save):
    data = simple()
    del data["device_traces"][0][:dropped]
    result = summary(save(data))
    assert figures(result["devices"][0]) == SIMPLE
    assert any("mid-run" in note for note in result["notes"]) == (dropped > 1)


def test_a_ring_that_wrapped_between_the_halves_of_a_free(save):
    data = simple()
    data["device_traces"][0] = [
        *freed(BASE + 1024, 3000)[1:],
        event("alloc", BASE + 1024, 10),
        *freed(BASE + 1024, 10),
    ]
    assert figures(summary(save(data))["devices"][0])[:3] == [4000, 1536, 4096]


def test_missing_events_are_noted(save):
    data = simple()
    del data["device_traces"][0][3:]
    result = summary(save(data))
    assert figures(result["devices"][0]) == SIMPLE
    assert "don't add up" in result["notes"][0]


def test_a_survivors_page_says_what_it_lacks():
    result = summary(DATA / "formats/survivors.html")
    assert figures(result["devices"][0])[:4] == [504922112, None, None, None]
    assert "never freed" in result["notes"][0]


@pytest.mark.parametrize("protocol", [2, 4])
def test_a_pickle_that_names_a_function_is_refused_and_runs_nothing(protocol, save, tmp_path):
    class MakesAFile:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    content = pickle.dumps(simple() | {"extra": MakesAFile()}, protocol)
    for each in (content, as_page(content)):
        assert ".open" in tidemark("summary", save(each), status=2).stderr
    assert not (tmp_path / "made").exists()


def with_event(**fields):
    return {"segments": [], "device_traces": [[event("alloc", BASE, 1) | fields]]}


def damaged_gzip():
    packed = bytearray(gzip.compress(pickle.dumps(simple())))
    packed[-6] ^= 1
    return bytes(packed)


REFUSALS = {
    "is empty": lambda: b"",
    "not a memory snapshot: it has no 'segments'": lambda: {"weights": [1, 2, 3]},
    "protocol 0 or 1": lambda: pickle.dumps(simple(), 0),
    "protocol 6": lambda: b"\x80\x06}.",
    "gzip compression is damaged": damaged_gzip,
    "Git LFS": lambda: b"version https://git-lfs.github.com/spec/v1\n",
    "saved as text": lambda: pickle.dumps(simple()).decode("latin-1").encode("utf-16"),
    "never stored": lambda: b"\x80\x02h\x05.",
    "larger than the file": lambda: b"\x80\x02}r\xff\xff\xff\x7f.",
    "calls something": lambda: b"\x80\x02c__builtin__\ndict\nK\x01\x85R.",
    "negative or not a number": lambda: with_event(size=-1),
    "not a list of them for each device": lambda: {"device_traces": simple()["device_traces"][0]},
    "100 levels of nesting": lambda: b"\x80\x02" + b"](" * 200,
    "16,777,216 bytes in a string": lambda: b"\x80\x02X" + struct.pack("<I", 2**24 + 1),
    "20,000 frames in a stack": lambda: with_event(frames=frames(1) * 20_001),
    "4,096 devices": lambda: {"segments": [segment([], device=5000)]},
    "bytes in a block": lambda: with_event(size=2**50 + 1),
    "bytes allocated in all": lambda: {"device_traces": [[event("alloc", BASE, 2**50)] * 3000]},
    "200,000,000 events": lambda: {
        "device_traces": [[event("alloc", BASE, 1) for _ in range(60_000)]] * 4000
    },
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_refusals_name_the_cause(cause, save):
    result = tidemark("summary", save(REFUSALS[cause]()), status=2)
    assert cause in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("protocol", [2, 4])
def test_events_that_look_alike_keep_their_own_fields(protocol, tmp_path):
    """The reader recognises an event by the bytes of earlier ones. JSON takes no such short cut."""
    choose = random.Random(1).choice
    stacks = [[{"filename": "a.py", "line": line, "name": "f"} for line in range(n)] for n in range(4)]
    events = []
    for turn in range(3000):
        fields = [
            ("action", "alloc"),
            ("addr", choose([2**20, 2**40, 2**55, 2**63]) + 512 * turn),
            ("size", choose([200, 40_000, 2**31 - 1, 2**31, 2**40]) - turn % 7),
            ("stream", choose([0, 0, 0, 7])),
            ("time_us", 2**31 - 1500 + turn),
            ("user_metadata", "".join(choose(["no", "no", "na"]))),
            ("pool_id", (0, choose([0, 0, 0, 1]))),
        ]
        fields.insert(choose([7, 7, 7, 1, 4]), ("frames", list(choose(stacks))))
        events.append(dict(fields))
    snapshot = {"segments": [], "device_traces": [events]}
    (tmp_path / "pickle").write_bytes(pickle.dumps(snapshot, protocol))
    (tmp_path / "json").write_text(json.dumps(snapshot))
    rows = [
        tidemark("export", tmp_path / name, "--to", "csv", "-o", "-").stdout for name in ("pickle", "json")
    ]
    assert rows[0].count("\n") == 1 + len(events)
    assert rows[0].splitlines() == rows[1].splitlines()


@pytest.mark.parametrize("protocol", [2, 4])
def test_blocks_that_look_alike_keep_their_own_fields(protocol, tmp_path):
    choose = random.Random(2).choice
    stacks = [[{"filename": "a.py", "line": line, "name": "f"} for line in range(n)] for n in range(4)]
    blocks, address = [], BASE
    for turn in range(3000):
        size = choose([512, 512, 65_536, 2**31])
        state = choose(["active_allocated"] * 4 + ["active_pending_free", "inactive"])
        fields = [
            ("address", address),
            ("size", size),
            ("requested_size", -1 if state == "inactive" else size - turn % 300),
            ("state", state),
        ]
        # A list of its own, or one that other blocks share.
        fields.insert(
            choose([4, 4, 4, 1]), ("frames", choose([list, list, lambda same: same])(choose(stacks)))
        )
        blocks.append(dict(fields, **choose([{}, {}, {}, {"unknown": 1}])))
        address += size
    snapshot = {"segments": [segment(blocks, size=address - BASE + 512)], "device_traces": [[]]}
    (tmp_path / "pickle").write_bytes(pickle.dumps(snapshot, protocol))
    (tmp_path / "json").write_text(json.dumps(snapshot))
    rows = [
        tidemark("export", tmp_path / name, "--to", "csv", "-o", "-").stdout for name in ("pickle", "json")
    ]
    assert rows[0].splitlines() == rows[1].splitlines()
    [device] = summary(tmp_path / "pickle")["devices"]
    active = [each for each in blocks if each["state"] != "inactive"]
    assert figures(device)[4:7] == [
        sum(each["requested_size"] for each in active),
        sum(each["size"] for each in active if each["state"] == "active_allocated"),
        sum(each["size"] for each in active),
    ]


@pytest.mark.parametrize(
    "dump",
    [
        pickle.dumps,
        lambda data: gzip.compress(pickle.dumps(data)),
        lambda data: json.dumps(data).encode() + b"\n",
    ],
    ids=["pickle", "gzip", "json"],
)
def test_two_dumps_in_one_file_are_refused(dump, tmp_path):
    (tmp_path / "two").write_bytes(dump(simple()) + dump(simple()))
    assert (
        "more than one recording"
        in tidemark("check", tmp_path / "two", "--max-peak", "1GiB", status=2).stderr
    )


def test_two_traces_in_one_file_are_refused(tmp_path):
    (tmp_path / "two").write_bytes(2 * (DATA / "formats/profiler_stacks.pt.trace.json.gz").read_bytes())
    assert "more than one recording" in tidemark("summary", tmp_path / "two", status=2).stderr
