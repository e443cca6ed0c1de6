"""`tidemark export`."""

import csv
import importlib.util
import io
import json
import pickle
import resource
import signal
from pathlib import Path

import pytest
from program import DATA, summary, tidemark
from trainer import MIB, SNAPSHOTS, holding, save

LEAK = SNAPSHOTS / "leak.pickle.gz"
WHOLE = [*sorted(SNAPSHOTS.glob("*.pickle*")), *sorted(SNAPSHOTS.glob("varlen/*.pickle*"))]


def export(path, to, *options):
    return tidemark("export", path, "--to", to, "-o", "-", *options).stdout


def rows_of(path, *options):
    return list(csv.DictReader(io.StringIO(export(path, "csv", *options))))


@pytest.fixture(scope="module")
def memory_viz():
    """On its own, since importing all of PyTorch takes seconds."""
    path = Path(importlib.util.find_spec("torch").origin).parent / "cuda/_memory_viz.py"
    spec = importlib.util.spec_from_file_location("memory_viz", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def assert_accepted(memory_viz, path):
    snapshot = pickle.loads(path.read_bytes())
    assert "total_reserved" in memory_viz.segsum(snapshot)
    assert "add_local_files" in memory_viz.trace_plot(snapshot)
    # Its own formatter would download a script.
    return memory_viz.memory(snapshot, format_flamegraph=str)


@pytest.mark.parametrize("path", WHOLE, ids=lambda path: path.name)
def test_a_pickle_reads_back_the_same_here_and_in_pytorch(path, memory_viz, tmp_path):
    copy = tmp_path / "copy.pickle"
    tidemark("export", path, "--to", "pickle", "-o", copy)
    assert summary(copy)["devices"] == summary(path)["devices"]
    assert "active_allocated" in assert_accepted(memory_viz, copy)


@pytest.mark.parametrize(
    "name",
    [
        "formats/profiler_stacks.pt.trace.json.gz",
        "formats/memory_timeline.raw.json.gz",
        "formats/survivors.html",
        "formats/memray_11.bin",
        "recorded/version1.tidemark",
    ],
)
def test_a_pickle_claims_no_more_and_no_less_than_another_format(name, memory_viz, tmp_path):
    def figures(path):
        kept = ("peak_", "final_", "leaks")
        return [{key: each[key] for key in each if key.startswith(kept)} for each in summary(path)["devices"]]

    tidemark("export", DATA / name, "--to", "pickle", "-o", tmp_path / "copy")
    assert figures(tmp_path / "copy") == figures(DATA / name)
    assert_accepted(memory_viz, tmp_path / "copy")


def test_a_cut_file_passes_no_check_by_way_of_an_export(tmp_path):
    tidemark("export", SNAPSHOTS / "reported/cut_short.pickle.gz", "--to", "pickle", "-o", tmp_path / "copy")
    assert "events are missing" in tidemark("check", tmp_path / "copy", "--max-peak", "80G", status=2).stdout


def test_a_pickle_keeps_high_addresses_and_mends_bad_text(tmp_path):
    snapshot = holding([(MIB, ("bad-XX.py", 1, "f"))])
    segment = snapshot["segments"][0]
    segment["address"] = segment["blocks"][0]["address"] = high = (1 << 64) - (1 << 30)
    for event in snapshot["device_traces"][0]:
        event["addr"] = high
    (tmp_path / "in").write_bytes(pickle.dumps(snapshot).replace(b"XX", b"\xff\xfe"))
    tidemark("export", tmp_path / "in", "--to", "pickle", "-o", tmp_path / "out")
    [block] = pickle.loads((tmp_path / "out").read_bytes())["segments"][0]["blocks"]
    assert (block["address"], block["frames"][0]["filename"]) == (high, "bad-\ufffd\ufffd.py")


def test_csv_has_every_allocation():
    rows = rows_of(LEAK)
    device = summary(LEAK)["devices"][0]
    alive = [row for row in rows if row["freed_event"] == ""]
    assert sum(int(row["requested"]) for row in alive) == device["final_requested"]
    assert sum(int(row["size"]) for row in alive) == device["final_active"]
    leaked = [row for row in alive if row["site"].endswith("metrics.py:14")]
    assert [row["step"] for row in leaked] == [str(step) for step in range(12)]
    assert rows_of(LEAK, "--filter", "path:metrics.py") == [
        row for row in rows if "metrics.py" in row["stack"]
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", 'a","=1', "a\n=1"])
def test_csv_runs_nothing_in_a_spreadsheet(text, tmp_path):
    [row] = rows_of(save(tmp_path / "in", holding([(MIB, (text, 1, text))], user_metadata=text)))
    assert None not in row
    assert row["metadata"].endswith(text[-1])
    for cell in row.values():
        assert not cell.lstrip().startswith(("=", "+", "-", "@"))


@pytest.mark.parametrize("name", ["leak", "streams_and_graphs", "oom_capacity"])
def test_perfetto_counters_reach_the_peaks(name):
    path = SNAPSHOTS / f"{name}.pickle.gz"
    events = json.loads(export(path, "perfetto"))["traceEvents"]
    device = summary(path)["devices"][0]
    for counter in ("requested", "allocated", "active", "reserved"):
        samples = [event for event in events if event["ph"] == "C" and event["name"] == counter]
        assert max(sample["args"]["bytes"] for sample in samples) == device[f"peak_{counter}"]
        assert samples[-1]["args"]["bytes"] == device[f"final_{counter}"]
        assert [sample["ts"] for sample in samples] == sorted(sample["ts"] for sample in samples)
    slices = [event for event in events if event["ph"] == "X"]
    assert sum(event["name"].startswith("step ") for event in slices) == len(device["steps"] or [])
    assert sum(event["name"].startswith("Refused") for event in slices) == len(device["ooms"])
    assert all(event["dur"] >= 0 for event in slices)


@pytest.mark.parametrize("command", [["report"], ["export", "--to", "csv"]])
def test_a_failed_write_leaves_the_old_file_whole(command, tmp_path):
    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    old = tmp_path / "old"
    old.write_text("yesterday's")
    assert "Cannot write" in tidemark(*command, LEAK, "-o", old, status=2, preexec_fn=fill_the_disk).stderr
    assert old.read_text() == "yesterday's"
    assert list(tmp_path.iterdir()) == [old]
