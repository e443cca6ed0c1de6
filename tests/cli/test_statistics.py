"""Files that hold only counters: interpretune's statistics and trainers' logs."""

import collections
import json
import pickle

import pytest
from program import DATA, summary, tidemark

LOG = DATA / "formats/trainer.log"
STATISTICS = DATA / "formats/memory_stats.pickle"


def line(step, rank, allocated, reserved=9000):
    return (
        f"Memory usage step={step} global_rank={rank} tp_rank=0 dp_rank={rank} "
        f"max_memory_reserved={reserved} max_memory_allocated={allocated}"
    )


def test_statistics_are_those_of_the_file():
    stored = pickle.loads(STATISTICS.read_bytes())
    [rank] = summary(STATISTICS)["devices"]
    assert len(rank["statistics"]) == len(stored) / 2
    for row in rank["statistics"]:
        key = "{rank}.{phase}.{epoch}.{step}".format(**row)
        start, end = (
            {k: v for k, v in stored[f"{key}.{e}"].items() if v is not None} for e in ("start", "end")
        )
        assert (row["start"], row["end"]) == (start, end)
        assert row["change"]["rss"] == end["rss"] - start["rss"]
    assert rank["peak_allocated"] == max(values["allocated_bytes.all.peak"] for values in stored.values())
    assert rank["final_reserved"] == list(stored.values())[-1]["reserved_bytes.all.current"]
    assert (rank["top_sites"], rank["leaks"], rank["at_peak"]) == (None, None, None)
    assert "Saved for backward" in tidemark("summary", STATISTICS).stdout


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_ranks_unknowns_and_sibling_snapshots(protocol, tmp_path):
    stored = collections.defaultdict(dict)
    stored["1.validation_step.0.7.end"] = {"rss": 30, "npp_diff": None}
    stored["0.train.step.4.start"] = {"rss": 20, "rss_diff": -5}
    stored["0.train.step.4.end"] = collections.OrderedDict(rss=15)
    (tmp_path / "stats").write_bytes(pickle.dumps(stored, protocol))
    beside = [
        tmp_path / "cuda_alloc_rank_0.train.step.4.start.pickle",
        tmp_path / "cuda_alloc_1.validation_step.0.7.end.pickle",
    ]
    for path in beside:
        path.touch()
    first, second = summary(tmp_path / "stats")["devices"]
    assert first["peak_allocated"] is None
    assert first["statistics"] == [
        {"rank": 0, "phase": "train.step", "epoch": None, "step": 4}
        | {"start": {"rss": 20, "rss_diff": -5}, "end": {"rss": 15}, "change": {"rss": -5}}
        | {"start_snapshot": str(beside[0]), "end_snapshot": None}
    ]
    [row] = second["statistics"]
    assert (row["epoch"], row["start"], row["end"], row["end_snapshot"]) == (
        0,
        None,
        {"rss": 30},
        str(beside[1]),
    )


def test_a_line_describes_the_step_before_it():
    [rank] = summary(LOG)["devices"]
    assert (rank["peak_allocated"], rank["peak_reserved"], rank["final_allocated"]) == (
        1673192448,
        1906311168,
        None,
    )
    assert [(step["index"], step["peak_allocated"]) for step in rank["steps"]] == [
        (0, 951657984),
        (1, 1283048448),
        (2, 1673192448),
    ]
    assert rank["statistics"][0]["phase"] == "setup"


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.rstrip().encode(),
        lambda text: (text + text).encode(),
        lambda text: text.replace("=", "\x1b[0m=\x1b[1;36m").replace("\n", "\x1b[0m\n").encode(),
        lambda text: b"caf\xe9 Memory usage is high\n" * 50_000 + text.encode(),
        lambda text: "\n".join(
            json.dumps({"log": each + "\n"}) for each in ["x"] * 9000 + text.splitlines()
        ).encode(),
        lambda text: ("<frozen runpy>:128: warning\n" + text).encode(),
        lambda text: ("[[rank 0]] {'lr': 1}\n" * 9000 + text).encode(),
    ],
)
def test_whatever_surrounds_the_lines(resave, tmp_path):
    (tmp_path / "log").write_bytes(resave(LOG.read_text()))
    assert summary(tmp_path / "log") == summary(LOG)


def test_ranks_that_share_a_line_and_lines_that_are_damaged(tmp_path):
    lines = [
        line(1, 1, 200) + "[rank0]:" + line(1, 0, 100),
        line(2, 0, "1.5GiB"),
        line(2, 1, 300)[:60],
        line(3, 1, 400),
    ]
    (tmp_path / "log").write_text("\n".join(lines))
    result = summary(tmp_path / "log")
    assert [(rank["index"], rank["peak_allocated"]) for rank in result["devices"]] == [(0, 100), (1, 400)]
    assert "Skipped 2" in result["notes"][-1]


def test_a_log_without_such_lines_is_refused(tmp_path):
    (tmp_path / "log").write_text("[INFO] step 1 loss=9.1\n")
    assert "Memory usage step=" in tidemark("summary", tmp_path / "log", status=2).stderr


@pytest.mark.parametrize("name", ["trainer.log", "memory_stats.pickle"])
def test_stated_peaks_can_be_checked_but_not_leaks(name):
    path = DATA / "formats" / name
    peak = summary(path)["devices"][0]["peak_allocated"]
    tidemark("check", path, "--max-peak", peak)
    tidemark("check", path, "--max-peak", peak - 1, status=1)
    tidemark("check", path, "--baseline", path, "--tolerance", "0%")
    tidemark("check", path, "--baseline", DATA / "snapshots/steady.pickle.gz", status=1)
    tidemark("check", path, "--no-leaks", status=2)
    tidemark("check", path, "--max-peak", peak, "--filter", "path:model.py", status=2)
