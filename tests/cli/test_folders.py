"""`tidemark summary` of a folder or of several files."""

import os

import pytest
from program import summary, tidemark
from trainer import MIB, SNAPSHOTS, holding, of_size, save


def test_the_outlier_and_its_sites():
    result = summary(SNAPSHOTS / "ranks")
    outlier = result["outlier"]
    assert [file["rank"] for file in result["files"]] == [0, 1, 2, 3]
    assert outlier["rank"] == 2
    assert outlier["sites"][0] == {
        "site": "/home/ml/lab/model.py:18",
        "function": "forward",
        "bytes": 384 * MIB,
        "how": "larger blocks",
    }
    peaks = [
        summary(SNAPSHOTS / "ranks" / file["file"])["devices"][0]["peak_active"] for file in result["files"]
    ]
    assert [file["peak"] for file in result["files"]] == peaks
    assert outlier["bytes"] == peaks[2] - peaks[0]
    assert "Rank 2 is the outlier" in tidemark("summary", *(SNAPSHOTS / "ranks").glob("*.gz")).stdout


def test_growth_along_a_series():
    result = summary(SNAPSHOTS / "series")
    [series] = result["series"]
    assert series["files"] == [f"step{step}_rank0.pickle.gz" for step in (4, 8, 12)]
    assert series["bytes_per_step"] == series["bytes"] // 8
    assert [(site["bytes"], site["how"]) for site in series["sites"]] == [(32 * MIB, "more blocks")]
    assert result["outlier"] is None


@pytest.mark.parametrize(
    "name",
    [
        "step{step}_rank{rank}.pickle",
        "iteration_{step}/rank{rank}_memory_snapshot.pickle",
        "cuda_alloc_{rank}.train.0.{step}.end.pickle",
        "snapshot_2027-01-02-15-{step:02}_{rank}.pickle",
        "memory_snapshot_time17000000{step:02}.{rank}5_rank{rank}_snapshot.pickle",
        "rank_{rank}/step_{step}.pickle",
    ],
)
def test_ranks_are_compared_at_the_same_step(name, tmp_path):
    for step in (5, 10, 20):
        for rank in range(3):
            extra = 30 if (rank, step) == (1, 10) else 0
            save(tmp_path / name.format(rank=rank, step=step), of_size(10 * step + extra))
    result = summary(tmp_path)
    assert (result["outlier"]["file"], result["outlier"]["bytes"]) == (name.format(rank=1, step=10), 30 * MIB)
    assert [series["bytes"] for series in result["series"]] == [150 * MIB] * 3


def test_ranks_on_other_hosts_and_in_other_checkouts_are_peers(tmp_path):
    for rank, host in enumerate(["ash", "birch", "cedar"]):
        block = (4 * MIB, (f"/scratch/{host}/app/train.py", 5, "step"))
        save(tmp_path / f"{host}_rank{rank}.pickle", holding([block] * (3 if rank == 1 else 2)))
    [site] = summary(tmp_path)["outlier"]["sites"]
    assert (site["bytes"], site["how"]) == (4 * MIB, "more blocks")


def test_ranks_that_are_alike_have_no_outlier(tmp_path):
    for rank in range(4):
        save(tmp_path / f"rank{rank}.pickle", of_size(100 + rank))
    assert summary(tmp_path)["outlier"] is None


def test_the_rank_that_ran_out_first(tmp_path):
    for rank, time in enumerate([None, 900, 700, 800]):
        save(tmp_path / f"crash_rank{rank}.pickle", of_size(8, oom_at=time))
    result = summary(tmp_path)
    assert result["first_oom"]["rank"] == 2
    assert result["findings"][0].startswith("Rank 2 ran out of memory first, of 3")
    save(tmp_path / "crash_rank0.pickle", of_size(8, oom_at=700))
    assert summary(tmp_path)["first_oom"] is None


def test_a_bad_file_is_listed_and_stops_nothing(tmp_path):
    save(tmp_path / "rank0.pickle", of_size(8))
    (tmp_path / "rank1.pickle").write_bytes(b"")
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to(tmp_path)
    result = summary(tmp_path, tmp_path / "rank0.pickle", tmp_path / "rank2.pickle")
    assert [file["file"] for file in result["files"]] == ["rank0.pickle"]
    reasons = {file["file"]: file["reason"] for file in result["skipped"]}
    assert set(reasons) == {"loop", "pipe", "rank1.pickle", "rank2.pickle"}
    assert reasons["rank1.pickle"] == "the file is empty"


def test_a_folder_without_recordings_is_status_2(tmp_path):
    assert "no files" in tidemark("summary", tmp_path, status=2).stderr
    (tmp_path / "rank0.pickle").write_bytes(b"")
    assert "rank0.pickle: the file is empty" in tidemark("summary", tmp_path, status=2).stderr


def test_a_thousand_ranks(tmp_path):
    for rank in range(1024):
        save(tmp_path / f"rank{rank}.pickle", of_size(64 if rank == 777 else 8))
    result = summary(tmp_path)
    assert [file["rank"] for file in result["files"]] == list(range(1024))
    assert result["outlier"]["rank"] == 777
